#include "api/management/json.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/management/arm_error.hpp"
#include "base/json/depth.hpp"

namespace batchite::api::management {
namespace {

ArmError unreadableBody(std::string_view reason) {
  return {
      400, "InvalidRequestContent",
      fmt::format("The request content was invalid and could not be deserialized: '{}'.", reason)};
}

void dropNulls(Json& json) {
  if (!json.is_structured()) return;
  for (auto child = json.begin(); child != json.end();) {
    dropNulls(*child);
    child = json.is_object() && child->is_null() ? json.erase(child) : std::next(child);
  }
}

const Json& typedAt(const Json& root, std::string_view path, Json::value_t type) {
  const Json& value = memberAt(root, path);
  if (!value.is_null() && value.type() != type) {
    throw invalidSetting(path, std::string("It must be a JSON ") + Json(type).type_name());
  }
  return value;
}

}  // namespace

Json parseBody(std::string_view text) {
  if (text.empty()) return Json::object();
  if (isTooDeep(text)) {
    throw unreadableBody(fmt::format("It is nested more than {} levels deep", maxBodyDepth));
  }
  try {
    Json body = Json::parse(text);
    if (!body.is_object()) throw unreadableBody("It must be a JSON object");
    dropNulls(body);
    return body;
  } catch (const Json::parse_error& error) {
    // The parser's own message quotes the body, which may hold a password.
    throw unreadableBody(fmt::format("It is not JSON, at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw unreadableBody("A number is out of range");
  }
}

Response jsonAnswer(const Json& body, int status) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json; charset=utf-8"}},
          .body = body.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

const Json& memberAt(const Json& root, std::string_view path) {
  static const Json absent;
  const auto dot = path.rfind('.');
  const bool nested = dot != std::string_view::npos;
  const Json& parent = nested ? objectAt(root, path.substr(0, dot)) : root;
  if (!parent.is_object()) return absent;
  for (const auto& [name, value] : parent.get_ref<const Json::object_t&>()) {
    if (equalNoCase(name, nested ? path.substr(dot + 1) : path)) return value;
  }
  return absent;
}

const Json& objectAt(const Json& root, std::string_view path) {
  return typedAt(root, path, Json::value_t::object);
}

const Json& arrayAt(const Json& root, std::string_view path) {
  return typedAt(root, path, Json::value_t::array);
}

std::optional<std::string> textAt(const Json& root, std::string_view path) {
  const Json& value = typedAt(root, path, Json::value_t::string);
  return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

std::optional<int> integerAt(const Json& root, std::string_view path) {
  const Json& value = memberAt(root, path);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number_integer() || value.get<double>() < std::numeric_limits<int>::min() ||
      value.get<double>() > std::numeric_limits<int>::max()) {
    throw invalidSetting(path, "It must be a 32-bit integer");
  }
  return value.get<int>();
}

std::optional<bool> flagAt(const Json& root, std::string_view path) {
  const Json& value = typedAt(root, path, Json::value_t::boolean);
  return value.is_null() ? std::nullopt : std::optional(value.get<bool>());
}

std::optional<std::string> wordAt(const Json& root, std::string_view path,
                                  std::initializer_list<std::string_view> words) {
  const auto text = textAt(root, path);
  if (!text || text->empty()) return std::nullopt;
  for (const std::string_view word : words) {
    if (equalNoCase(word, *text)) return std::string(word);
  }
  throw invalidSetting(path, fmt::format("It must be one of {}", fmt::join(words, ", ")));
}

std::string requiredTextAt(const Json& root, std::string_view path) {
  auto text = textAt(root, path);
  if (!text || text->empty()) throw missingProperty(path);
  return std::move(*text);
}

const Json& tagsOf(const Json& root) {
  const Json& tags = objectAt(root, "tags");
  if (!std::all_of(tags.begin(), tags.end(), [](const Json& tag) { return tag.is_string(); })) {
    throw invalidSetting("tags", "Each value must be a JSON string");
  }
  return tags;
}

std::string locationOf(const Json& root) {
  std::string location = lower(textAt(root, "location").value_or(""));
  std::erase(location, ' ');
  if (location.empty()) {
    throw ArmError(400, "LocationRequired",
                   "The location property is required for this definition.");
  }
  if (!isSpeltWith(location)) {
    throw ArmError(400, "LocationNotAvailableForResourceType",
                   "The provided location '" + location + "' is not the name of a region.");
  }
  return location;
}

}  // namespace batchite::api::management
