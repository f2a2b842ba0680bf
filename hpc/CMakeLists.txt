add_library(batchite_hpc STATIC)
add_batch(batchite_hpc hpc . batch commands node syntax)
target_compile_definitions(batchite_hpc PRIVATE BATCHITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(batchite_hpc PUBLIC batchite_api PRIVATE Boost::url)
