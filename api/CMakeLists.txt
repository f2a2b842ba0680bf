file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(batchite_api STATIC ${sources})
target_link_libraries(batchite_api
  PUBLIC batchite_scheduler nlohmann_json::nlohmann_json
  PRIVATE Boost::url OpenSSL::Crypto)
