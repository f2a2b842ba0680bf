# Defines batchite::c, batchite::emulator, batchite::fixtures and batchite::program.

include(${CMAKE_CURRENT_LIST_DIR}/batchiteTargets.cmake)

# Only batchite::fixtures needs it, and CMake names it if that is linked without it.
find_package(nlohmann_json 3.11 QUIET)
