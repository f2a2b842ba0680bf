#pragma once

#include <string>
#include <string_view>

#include "api/http/message.hpp"
#include "base/json/writer.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api {

inline constexpr std::string_view jsonContentType = "application/json;odata=minimalmetadata";

/// The facts about one request that its answer needs.
struct Exchange {
  std::string base;  ///< Such as `http://localhost:10100`, by the request's `Host`.
  std::string requestId;
  Time time;
  int port = 0;  ///< The port it arrived on. With port mapping, `base` names another.
};

/// The members `code`, `message` and `values`.
void writeErrorMembers(JsonWriter& json, const BatchError& error, const Exchange& exchange);
Response errorResponse(const BatchError& error, const Exchange& exchange);

/// The code and its values, on one line.
std::string describe(const BatchError& error);

}  // namespace batchite::api
