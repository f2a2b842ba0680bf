#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "api/http/message.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::management {

inline constexpr std::string_view armContentType = "application/json; charset=utf-8";

/// A refused management request. `what()` is its message.
struct ArmError : std::runtime_error {
  ArmError(int status, std::string code, const std::string& message, NameValues details = {})
      : std::runtime_error(message),
        status(status),
        code(std::move(code)),
        details(std::move(details)) {}

  int status;
  std::string code;
  NameValues details;  ///< Each is a code and a message.
};

void writeArmError(JsonWriter& json, std::string_view code, std::string_view message,
                   const NameValues& details = {});
Response armErrorResponse(const ArmError& error);

}  // namespace batchite::api::management
