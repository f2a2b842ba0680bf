#include "api/http/error_response.hpp"

#include <fmt/format.h>

namespace batchite::api {

void writeErrorMembers(JsonWriter& json, const BatchError& error, const Exchange& exchange) {
  json.member("code", error.kind->code);
  json.key("message").beginObject().member("lang", "en-US");
  json.member("value", fmt::format("{}\nRequestId:{}\nTime:{}", error.kind->message,
                                   exchange.requestId, formatTime(exchange.time)));
  json.endObject();
  if (error.values.empty()) return;
  json.key("values").beginArray();
  for (const auto& [key, value] : error.values) {
    json.beginObject().member("key", key);
    if (!value.empty()) json.member("value", value);
    json.endObject();
  }
  json.endArray();
}

Response errorResponse(const BatchError& error, const Exchange& exchange) {
  Response response{.status = error.kind->status,
                    .reason = std::string(error.kind->message),
                    .note = describe(error)};
  if (error.kind == &errors::notModified) return response;
  JsonWriter json;
  json.beginObject().member(
      "odata.metadata",
      exchange.base +
          "/$metadata#Microsoft.Azure.Batch.Protocol.Entities.Container.errors/@Element");
  writeErrorMembers(json, error, exchange);
  response.body = json.endObject().take();
  response.headers.add({"Content-Type", std::string(jsonContentType)});
  return response;
}

std::string describe(const BatchError& error) {
  std::string text = error.kind->code;
  for (const auto& [key, value] : error.values) text += fmt::format("; {}: {}", key, value);
  return text;
}

}  // namespace batchite::api
