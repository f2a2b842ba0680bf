# The shared library. It holds the whole emulator and exports only the names of batchite.h, so its
# users need none of our dependencies' headers and can have other versions of their own.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# CMake wants a source file, though it needs none.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(batchite_c SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
add_library(batchite::c ALIAS batchite_c)
target_include_directories(batchite_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/emulator/include>)
target_link_libraries(batchite_c PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,batchite_emulator>)
# OpenSSL leaves handlers behind for each thread's exit, so the library is never unloaded.
target_link_options(batchite_c PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(batchite_c PROPERTIES
  OUTPUT_NAME batchite
  SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})

# What `batchite::emulator` is once installed: a header over that library.
add_library(batchite_cxx INTERFACE)
target_compile_features(batchite_cxx INTERFACE cxx_std_17)
target_link_libraries(batchite_cxx INTERFACE batchite_c)
