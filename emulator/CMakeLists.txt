add_library(batchite_emulator STATIC)
add_batch(batchite_emulator engine config engine libraries persistence simulation)
add_batch(batchite_emulator network blobs routes server tls)
add_batch(batchite_emulator nodes platform
  nodes nodes/commands nodes/disks nodes/machines nodes/mounts nodes/transfers nodes/windows)
add_library(batchite::emulator ALIAS batchite_emulator)
target_include_directories(batchite_emulator PUBLIC include)
target_compile_features(batchite_emulator INTERFACE cxx_std_17)
target_compile_definitions(batchite_emulator PRIVATE BATCHITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(batchite_emulator PRIVATE batchite_api Boost::url EXPAT::EXPAT
  LibArchive::LibArchive OpenSSL::SSL SQLite3::SQLite3 Threads::Threads ZLIB::ZLIB)

include(dashboard/files.cmake)
add_subdirectory(supervisor)
add_subdirectory(cli)
add_subdirectory(libraries)
