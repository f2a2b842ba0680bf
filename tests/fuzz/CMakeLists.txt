# Each file here is a fuzzer, and seeds/ holds a folder of first inputs for each.
add_library(fuzz_entry OBJECT support/entry.cpp)
target_link_libraries(fuzz_entry PUBLIC batchite_emulator batchite_hpc batchite_api)
target_link_options(fuzz_entry PUBLIC -fsanitize=fuzzer)

add_library(fuzz_json_mutator OBJECT support/json_mutator.cpp)
target_link_libraries(fuzz_json_mutator PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(fuzz_json_mutator PRIVATE -O1 -fno-sanitize=fuzzer-no-link)

add_custom_target(fuzzers)
file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
set_target_properties(fuzz_entry fuzz_json_mutator PROPERTIES EXCLUDE_FROM_ALL ON)

foreach(name options request scenario)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_json_mutator)
endforeach()
