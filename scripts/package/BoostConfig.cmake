# Describes the part of Boost that libraries.sh builds.
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../..)
add_library(Boost::url STATIC IMPORTED)
set_target_properties(Boost::url PROPERTIES
  IMPORTED_LOCATION ${root}/lib/libboost_url.a
  INTERFACE_INCLUDE_DIRECTORIES ${root}/include)
