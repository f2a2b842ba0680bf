#include "api/management/paging.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/batch/model/value.hpp"

namespace batchite::api::management {
namespace {

BatchError invalidQuery(const Call& call, const char* name, std::string reason) {
  return BatchError(errors::invalidQueryParameterValue,
                    {{"QueryParameterName", name},
                     {"QueryParameterValue", std::string(call.query(name).value_or(""))},
                     {"Reason", std::move(reason)}});
}

std::size_t pageSize(const Call& call) {
  constexpr std::size_t most = 1000;
  for (const char* name : {"maxresults", "$top"}) {
    const auto text = call.query(name);
    if (!text) continue;
    const auto size = parseNumber<std::size_t>(*text).value_or(0);
    if (size == 0) throw invalidQuery(call, name, "It must be a positive integer");
    return std::min(size, most);
  }
  return most;
}

batch::Filter readFilter(const Call& call, const std::vector<batch::FilterProperty>& filterable) {
  std::string text(call.query("$filter").value_or(""));
  if (text.empty()) return {};
  for (const auto& [test, flag] : {std::pair{" ne null", " eq true"}, {" eq null", " ne true"}}) {
    for (auto at = text.find(test); at != std::string::npos; at = text.find(test)) {
      text.replace(at, std::string_view(test).size(), flag);
    }
  }
  try {
    return {text, filterable};
  } catch (const std::invalid_argument& error) {
    throw invalidQuery(call, "$filter", error.what());
  }
}

batch::FilterValue valueToFilter(const Json& item, const batch::FilterProperty& property) {
  std::string path(property.name);
  std::ranges::replace(path, '/', '.');
  const Json& value = memberAt(item, path);
  if (property.kind == batch::FilterKind::flag) return !value.is_null();
  if (!value.is_string()) return {};
  const std::string_view text = value.get_ref<const std::string&>();
  return property.kind == batch::FilterKind::time ? batch::filterValue(parseTime(text)) : text;
}

/// Of its `properties`, keeps those that `$select` names.
Json selected(const Call& call, Json item) {
  std::string names(call.query("$select").value_or(""));
  std::erase(names, ' ');
  std::ranges::replace(names, ',', '|');
  if (!names.empty() && item.contains("properties") && !batch::findListed(names, "properties")) {
    std::erase_if(item["properties"].get_ref<Json::object_t&>(), [&](const auto& member) {
      return !batch::findListed(names, "properties/" + member.first);
    });
  }
  return item;
}

std::string linkBehind(const Call& call, std::string_view key) {
  std::string link = call.exchange.base + call.target.encodedPath + '?';
  for (const auto& [name, value] : call.target.query) {
    if (equalNoCase(name, "$skiptoken")) continue;
    link += percentEncode(name, "$") + '=' + percentEncode(value) + '&';
  }
  return link + "$skiptoken=" + percentEncode(key);
}

}  // namespace

Response listAnswer(const Call& call, const ById<LazyItem>& items,
                    const std::vector<batch::FilterProperty>& filterable) {
  const batch::Filter filter = readFilter(call, filterable);
  const std::size_t size = pageSize(call);
  Json page{{"value", Json::array()}};
  for (auto entry = items.upper_bound(call.query("$skiptoken").value_or("")); entry != items.end();
       ++entry) {
    Json item = entry->second();
    if (!filter.matches([&](std::size_t at) { return valueToFilter(item, filterable[at]); })) {
      continue;
    }
    if (page["value"].size() == size) {
      page["nextLink"] = linkBehind(call, std::prev(entry)->first);
      break;
    }
    page["value"].push_back(selected(call, std::move(item)));
  }
  return jsonAnswer(page);
}

Response listAnswer(const Call& call, std::vector<Json> items) {
  ById<LazyItem> byKey;
  for (Json& item : items) {
    byKey.emplace(item.at(item.contains("id") ? "id" : "name"), [&] { return std::move(item); });
  }
  return listAnswer(call, byKey, {});
}

Response pageAnswer(std::vector<Json> items) {
  return jsonAnswer({{"value", std::move(items)}});
}

}  // namespace batchite::api::management
