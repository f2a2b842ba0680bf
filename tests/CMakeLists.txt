find_package(Catch2 REQUIRED)

add_library(batchite_test_main OBJECT main.cpp)
target_link_libraries(batchite_test_main PUBLIC Catch2::Catch2)
target_include_directories(batchite_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(batchite_test_main
  PUBLIC BATCHITE_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
# Tests take far longer to optimise than to run.
target_compile_options(batchite_test_main PUBLIC -O0)

# Makes the program FOLDER_tests from the folder's files, linked with the other arguments.
function(add_test_program folder)
  add_executable(${folder}_tests)
  add_batch(${folder}_tests ${folder} ${folder})
  target_link_libraries(${folder}_tests PRIVATE batchite_test_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 300)
endfunction()

add_test_program(scheduler batchite_api)
add_test_program(api batchite_api)
add_test_program(hpc batchite_hpc)
add_test_program(emulator batchite::c batchite::fixtures batchite_api OpenSSL::SSL)

# The manual's table of options and the Node package's types are written by a program.
add_executable(describe_options ${PROJECT_SOURCE_DIR}/scripts/describe_options.cpp)
target_compile_options(describe_options PRIVATE -O0)
target_link_libraries(describe_options PRIVATE batchite_emulator batchite_api)
add_custom_target(describe-options describe_options WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME described_options COMMAND describe_options --check
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Each file in bench/ is a program of its own, built only by the target `benchmarks`.
add_custom_target(benchmarks)
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE batchite::fixtures batchite_api Threads::Threads)
  add_dependencies(benchmarks bench_${name})
endforeach()
target_link_libraries(bench_store PRIVATE SQLite3::SQLite3)

# The packages' tests build this themselves. The target only gives clang-tidy its flags.
add_executable(catching EXCLUDE_FROM_ALL packages/programs/catching.cpp)
target_link_libraries(catching PRIVATE batchite::emulator)

add_subdirectory(fuzz)
