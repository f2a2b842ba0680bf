add_executable(batchite)
add_batch(batchite commands .)
add_executable(batchite::program ALIAS batchite)
target_link_libraries(batchite PRIVATE batchite_emulator batchite_api batchite_hpc CLI11::CLI11)
