#pragma once

#include <curl/curl.h>

#include "base/io/shared_library.hpp"

namespace batchite {

/// The functions of libcurl that the clients of storage and of Batch use.
struct CurlLibrary {
  SharedLibrary library{"libcurl.so.4"};
  decltype(&curl_global_init) globalInit = library["curl_global_init"];
  decltype(&curl_easy_init) easyInit = library["curl_easy_init"];
  decltype(&curl_easy_cleanup) easyCleanup = library["curl_easy_cleanup"];
  decltype(&curl_easy_setopt) setOption = library["curl_easy_setopt"];
  decltype(&curl_easy_perform) easyPerform = library["curl_easy_perform"];
  decltype(&curl_easy_getinfo) getInfo = library["curl_easy_getinfo"];
  decltype(&curl_easy_header) findHeader = library["curl_easy_header"];
  decltype(&curl_easy_strerror) describe = library["curl_easy_strerror"];
  decltype(&curl_multi_init) multiInit = library["curl_multi_init"];
  decltype(&curl_multi_cleanup) multiCleanup = library["curl_multi_cleanup"];
  decltype(&curl_multi_add_handle) add = library["curl_multi_add_handle"];
  decltype(&curl_multi_remove_handle) remove = library["curl_multi_remove_handle"];
  decltype(&curl_multi_perform) perform = library["curl_multi_perform"];
  decltype(&curl_multi_poll) poll = library["curl_multi_poll"];
  decltype(&curl_multi_wakeup) wakeUp = library["curl_multi_wakeup"];
  decltype(&curl_multi_info_read) readResult = library["curl_multi_info_read"];
  decltype(&curl_slist_append) append = library["curl_slist_append"];
  decltype(&curl_slist_free_all) freeList = library["curl_slist_free_all"];
  CURLcode started = globalInit(CURL_GLOBAL_DEFAULT);
};

/// Loads it at the first call. Throws `std::runtime_error` if it is not installed.
inline const CurlLibrary& libcurl() {
  static const CurlLibrary library;
  return library;
}

}  // namespace batchite
