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
  std::string_view target;
};

/// An error from Batch's resource provider, as opposed to one from Resource Manager in front of it.
ArmError batchRefusal(int status, std::string code, const std::string& message,
                      NameValues details = {});
/// `group` is empty for a resource outside any.
ArmError resourceNotFound(std::string_view type, std::string_view name, std::string_view group);
ArmError wrongLocation(std::string_view name, std::string_view location, std::string_view group,
                       std::string_view wanted);
/// Refuses what cannot be an id. `path` names the member that holds it.
void requireResourceId(const std::string& id, std::string_view path);

void writeArmError(JsonWriter& json, std::string_view code, std::string_view message,
                   const NameValues& details = {});
Response armErrorResponse(const ArmError& error);

}  // namespace batchite::api::management
