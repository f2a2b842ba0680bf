file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(batchite_hpc STATIC ${sources})
target_compile_definitions(batchite_hpc PRIVATE BATCHITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(batchite_hpc PUBLIC batchite_api PRIVATE Boost::url ${CMAKE_DL_LIBS})
# libcurl is loaded at first use.
target_include_directories(batchite_hpc SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
