# Builds the page's files into the library. Included, this adds the rule; run as a script by that
# rule, it writes the source that defines dashboardFiles().
set(folder ${CMAKE_CURRENT_LIST_DIR})
set(patterns ${folder}/*.html ${folder}/*.css ${folder}/*.js ${folder}/*.svg)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -Dsource=${source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_LIST_FILE} VERBATIM)
  target_sources(batchite_emulator PRIVATE ${source})
  # So that a change to the page compiles nothing else.
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  return()
endif()

file(GLOB files ${patterns})
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${source} "#include \"emulator/dashboard/files.hpp\"

std::span<const batchite::api::DashboardFile> batchite::emulator::dashboardFiles() {
  static constexpr api::DashboardFile files[]{\n${entries}};
  return files;
}
")
