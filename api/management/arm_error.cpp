#include "api/management/arm_error.hpp"

namespace batchite::api::management {

void writeArmError(JsonWriter& json, std::string_view code, std::string_view message,
                   const NameValues& details) {
  json.beginObject().member("code", code).member("message", message);
  if (!details.empty()) {
    json.key("details").beginArray();
    for (const auto& [name, value] : details) writeArmError(json, name, value);
    json.endArray();
  }
  json.endObject();
}

Response armErrorResponse(const ArmError& error) {
  JsonWriter json;
  writeArmError(json.beginObject().key("error"), error.code, error.what(), error.details);
  return {.status = error.status,
          .headers = {{"Content-Type", std::string(armContentType)}},
          .body = json.endObject().take(),
          .note = error.code + "; " + error.what()};
}

}  // namespace batchite::api::management
