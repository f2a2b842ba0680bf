file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(batchite ${sources})
target_link_libraries(batchite PRIVATE batchite_emulator batchite_api Boost::url CLI11::CLI11)
