# `cmake --install`, and `cpack` for a .deb. The components are program, libraries and development.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(BATCHITE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE CACHE FILEPATH "The licences of all that is installed")
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/batchite)

set_target_properties(batchite PROPERTIES EXPORT_NAME program)
set_target_properties(batchite_c PROPERTIES EXPORT_NAME c)
set_target_properties(batchite_cxx PROPERTIES EXPORT_NAME emulator)
set_target_properties(batchite_fixtures PROPERTIES EXPORT_NAME fixtures)

install(TARGETS batchite batchite_c batchite_cxx batchite_fixtures EXPORT batchite
  RUNTIME COMPONENT program
  LIBRARY COMPONENT libraries NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${BATCHITE_LICENSE} DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT program)
install(DIRECTORY emulator/include/ fixtures/include/ TYPE INCLUDE COMPONENT development)

install(EXPORT batchite NAMESPACE batchite:: FILE batchiteTargets.cmake
  DESTINATION ${package_dir} COMPONENT development)
write_basic_package_version_file(batchiteConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/batchiteConfig.cmake ${PROJECT_BINARY_DIR}/batchiteConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The batchite authors")
  set(CPACK_PACKAGE_DESCRIPTION
    "Runs Azure Batch pools, jobs and tasks on this machine, for tests with unmodified SDKs.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS nlohmann-json3-dev)
  include(CPack)
endif()
