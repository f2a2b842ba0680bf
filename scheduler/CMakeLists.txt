add_library(batchite_scheduler STATIC)
add_batch(batchite_scheduler scheduler . autoscale faults jobs pools records runs tasks why)
target_link_libraries(batchite_scheduler PUBLIC batchite_base)
