add_library(batchite_base STATIC)
add_batch(batchite_base base . json io)
target_include_directories(batchite_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(batchite_base
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::url CURL::libcurl date::date Iconv::Iconv OpenSSL::Crypto)
# g++ 12 warns about date.h's own code once it is inlined.
target_compile_options(batchite_base PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
