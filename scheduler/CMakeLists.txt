add_library(batchite_scheduler STATIC)
add_batch(batchite_scheduler commands . records pools jobs tasks runs faults)
add_batch(batchite_scheduler reasoning autoscale why)
target_link_libraries(batchite_scheduler PUBLIC batchite_base)
