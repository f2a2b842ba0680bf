#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "api/http/message.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::management {

using Json = nlohmann::json;

/// An object, without its null members; an empty one for an empty body. Throws an `ArmError`.
Json parseBody(std::string_view text);
Response jsonAnswer(const Json& body, int status = 200);

// A `path` is member names joined by dots, in any case. Each reader refuses a value of the wrong
// type, on the way or at the end, and names it.

/// Null if it is not there.
const Json& memberAt(const Json& root, std::string_view path);
const Json& objectAt(const Json& root, std::string_view path);
const Json& arrayAt(const Json& root, std::string_view path);
std::optional<std::string> textAt(const Json& root, std::string_view path);
std::optional<int> integerAt(const Json& root, std::string_view path);
std::optional<bool> flagAt(const Json& root, std::string_view path);
/// The one of `words` that it spells, in any case. An empty text counts as none.
std::optional<std::string> wordAt(const Json& root, std::string_view path,
                                  std::initializer_list<std::string_view> words);
std::string requiredTextAt(const Json& root, std::string_view path);
/// The member `tags`, an object of strings, or null.
const Json& tagsOf(const Json& root);
/// The member `location`, as ARM writes it: `eastus` for `East US`.
std::string locationOf(const Json& root);

}  // namespace batchite::api::management
