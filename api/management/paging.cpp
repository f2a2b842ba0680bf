#include "api/management/paging.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

namespace batchite::api::management {

std::size_t pageSize(const Call& call) {
  constexpr std::size_t most = 1000;
  for (const char* name : {"maxresults", "$top"}) {
    const auto text = call.query(name);
    if (!text) continue;
    const auto size = parseNumber<std::size_t>(*text).value_or(0);
    if (size == 0) {
      throw BatchError(errors::invalidQueryParameterValue,
                       {{"QueryParameterName", name},
                        {"QueryParameterValue", std::string(*text)},
                        {"Reason", "It must be a positive integer"}});
    }
    return std::min(size, most);
  }
  return most;
}

std::string_view pageStart(const Call& call) {
  return call.query("$skiptoken").value_or("");
}

Response pageAnswer(const Call& call, std::vector<Json> items, std::string_view lastKey) {
  Json page = Json::object();
  page["value"] = std::move(items);
  if (!lastKey.empty()) {
    std::string link = call.exchange.base + call.target.encodedPath + '?';
    for (const auto& [name, value] : call.target.query) {
      if (equalNoCase(name, "$skiptoken")) continue;
      link += percentEncode(name, "$") + '=' + percentEncode(value) + '&';
    }
    page["nextLink"] = link + "$skiptoken=" + percentEncode(lastKey);
  }
  return jsonAnswer(page);
}

Response listAnswer(const Call& call, std::vector<Json> items) {
  ById<Json*> byKey;
  for (Json& item : items) byKey.emplace(item.at(item.contains("id") ? "id" : "name"), &item);
  const std::size_t size = pageSize(call);
  std::vector<Json> page;
  for (auto entry = byKey.upper_bound(pageStart(call)); entry != byKey.end(); ++entry) {
    if (page.size() == size) return pageAnswer(call, std::move(page), std::prev(entry)->first);
    page.push_back(std::move(*entry->second));
  }
  return pageAnswer(call, std::move(page));
}

}  // namespace batchite::api::management
