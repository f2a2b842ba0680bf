file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(batchite_scheduler STATIC ${sources})
target_include_directories(batchite_scheduler PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(batchite_scheduler PUBLIC fmt::fmt PRIVATE date::date)
# g++ 12 warns about date.h's own code once it is inlined.
set_source_files_properties(time.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
