file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(batchite ${sources})
add_executable(batchite::program ALIAS batchite)
target_link_libraries(batchite PRIVATE batchite_emulator batchite_api batchite_hpc Boost::url CLI11::CLI11)
