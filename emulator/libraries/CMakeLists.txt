# The shared libraries. Each holds the whole emulator and exports only its public header's names, so
# its users need none of our dependencies' headers and can have other versions of their own.
function(add_shared_library interface file_name soversion source)
  set(target batchite_${interface})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${interface}.map)
  add_library(${target} SHARED ${source})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/emulator/include>)
  # Like OpenSSL, it leaves exit handlers behind, so it is never unloaded.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name}
    SOVERSION ${soversion}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LINK_DEPENDS ${exports})
endfunction()

add_shared_library(c batchite 0 c_interface.cpp)
add_library(batchite::c ALIAS batchite_c)
target_compile_definitions(batchite_c PRIVATE BATCHITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(batchite_c PRIVATE batchite_emulator)

# What `batchite::emulator` is once installed. CMake wants a source file, though it needs none.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_shared_library(cxx batchite++ ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_compile_features(batchite_cxx INTERFACE cxx_std_17)
target_link_libraries(batchite_cxx PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,batchite_emulator>)
