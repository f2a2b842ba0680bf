#include "api/management/arm_error.hpp"

#include "base/json/writer.hpp"

namespace batchite::api::management {

ArmError toArmError(const BatchError& error, const Exchange& exchange) {
  return {error.kind->status, error.kind->code,
          std::string(error.kind->message) + "\nRequestId:" + exchange.requestId +
              "\nTime:" + formatTime(exchange.time),
          error.values};
}

Response armErrorResponse(const ArmError& error) {
  JsonWriter json;
  json.beginObject().key("error").beginObject();
  json.member("code", error.code).member("message", error.what());
  if (!error.details.empty()) {
    json.key("details").beginArray();
    for (const auto& [code, message] : error.details) {
      json.beginObject().member("code", code).member("message", message).endObject();
    }
    json.endArray();
  }
  return {.status = error.status,
          .headers = {{"Content-Type", "application/json; charset=utf-8"}},
          .body = json.endObject().endObject().take(),
          .note = error.code + "; " + error.what()};
}

}  // namespace batchite::api::management
