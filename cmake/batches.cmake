# A batch is a set of folders that are compiled as one file, so that their headers are read once.
# Each has a name and lists its folders, so a new file changes only its own folder's batch.
function(add_batch target name)
  foreach(folder IN LISTS ARGN)
    cmake_path(SET pattern NORMALIZE ${folder}/*.cpp)
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()
