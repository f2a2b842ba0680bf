cmake_minimum_required(VERSION 3.25)
project(batchite VERSION 0.1.0 DESCRIPTION "A local Azure Batch emulator" LANGUAGES CXX)

option(BATCHITE_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(BATCHITE_INSTALL "Add the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Compiling in batches makes a build from nothing several times faster.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
include(cmake/batches.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# No function of ours is replaced at run time, so g++ may inline them even in a shared library.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
# Designated initialisers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# g++ 13 suspects each call that takes a temporary and returns a reference.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(date REQUIRED)
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# CMake 4.3 renamed it.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 INTERFACE IMPORTED)
  target_link_libraries(SQLite3::SQLite3 INTERFACE SQLite::SQLite3)
endif()

add_subdirectory(base)
add_subdirectory(scheduler)
add_subdirectory(api)
add_subdirectory(hpc)
add_subdirectory(emulator)
add_subdirectory(fixtures)

if(BATCHITE_INSTALL)
  include(cmake/install.cmake)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  # A project that includes this one builds only what it links.
  set_target_properties(batchite batchite_api batchite_base batchite_c batchite_emulator
    batchite_hpc batchite_scheduler batchite_supervisor PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(BATCHITE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
