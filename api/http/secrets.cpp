#include "api/http/secrets.hpp"

#include <nlohmann/json.hpp>

#include "base/json/depth.hpp"

namespace batchite::api {
namespace {

/// Returns whether there was any.
bool hideSecrets(nlohmann::json& json) {
  bool hidden = false;
  if (!json.is_structured()) return hidden;
  for (const auto& [name, member] : json.items()) {
    if (isSecretMember(name)) {
      member = "(hidden)";
      hidden = true;
    } else if (hideSecrets(member)) {
      hidden = true;
    }
  }
  return hidden;
}

}  // namespace

std::string withoutSecrets(const std::string& body) {
  auto json =
      nlohmann::json::parse(isTooDeep(body) ? "" : body, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return "(not JSON)";
  return hideSecrets(json) ? json.dump() : body;
}

}  // namespace batchite::api
