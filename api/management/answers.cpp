#include "api/management/answers.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace batchite::api::management {
namespace {

BatchError invalidQuery(const Call& call, const char* name, std::string reason) {
  return invalidQueryValue(name, call.query(name).value_or(""), std::move(reason));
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

/// The `properties` that `$select` names; none means all.
std::vector<std::string> selectedProperties(const Call& call) {
  constexpr std::string_view prefix = "properties/";
  std::string text(call.query("$select").value_or(""));
  std::erase(text, ' ');
  std::vector<std::string> names;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view path = takePart(rest, ",");
    if (equalNoCase(path, "properties")) return {};
    names.emplace_back(startsWithNoCase(path, prefix) ? path.substr(prefix.size()) : "");
  }
  return names;
}

void writeItem(JsonWriter& json, const Description& item,
               const std::vector<std::string>& selected = {}) {
  if (!item.id.empty()) json.member("id", item.id);
  if (!item.name.empty()) json.member("name", item.name);
  if (!item.type.empty()) json.member("type", item.type);
  if (!item.eTag.empty()) json.member("etag", item.eTag);
  if (item.others) item.others(json);
  if (!item.properties) return;
  json.key("properties").beginObject().select(selected, /*anyCase=*/true);
  item.properties(json);
  json.endObject();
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

void writeMember(JsonWriter& json, const batch::Value& value, batch::Version version) {
  if (value.isIn(version)) value.write(json.key(value.name()), version, batch::Dialect::arm);
}

Response objectAnswer(const MemberWriter& members) {
  JsonWriter json;
  members(json.beginObject());
  return {.headers = {{"Content-Type", std::string(armContentType)}},
          .body = json.endObject().take()};
}

Response itemAnswer(const Description& item, int status) {
  Response response = objectAnswer([&](JsonWriter& json) { writeItem(json, item); });
  response.status = status;
  if (!item.eTag.empty()) response.headers.add({"ETag", item.eTag});
  return response;
}

Response availabilityAnswer(const std::optional<ArmError>& objection,
                            std::string_view invalidReason) {
  return objectAnswer([&](JsonWriter& json) {
    json.member("nameAvailable", !objection);
    if (!objection) return;
    json.member("reason", objection->status == 409 ? "AlreadyExists" : invalidReason);
    json.member("message", objection->what());
  });
}

Response listAnswer(const Call& call, const ById<Description>& items,
                    const std::vector<batch::FilterProperty>& filterable) {
  const batch::Filter filter = readFilter(call, filterable);
  const std::vector<std::string> selected = selectedProperties(call);
  std::size_t room = pageSize(call);
  return objectAnswer([&](JsonWriter& json) {
    json.key("value").beginArray();
    auto entry = items.upper_bound(call.query("$skiptoken").value_or(""));
    for (; entry != items.end(); ++entry) {
      if (!filter.matches(entry->second.filterValue)) continue;
      if (room-- == 0) break;
      writeItem(json.beginObject(), entry->second, selected);
      json.endObject();
    }
    json.endArray();
    if (entry != items.end()) json.member("nextLink", linkBehind(call, std::prev(entry)->first));
  });
}

Response listAnswer(const Call& call, const std::vector<Description>& items) {
  ById<Description> byKey;
  for (const Description& item : items) byKey.emplace(item.id.empty() ? item.name : item.id, item);
  return listAnswer(call, byKey, {});
}

Response pageAnswer(const std::vector<Description>& items) {
  return objectAnswer([&](JsonWriter& json) {
    json.key("value").beginArray();
    for (const Description& item : items) {
      writeItem(json.beginObject(), item);
      json.endObject();
    }
    json.endArray();
  });
}

}  // namespace batchite::api::management
