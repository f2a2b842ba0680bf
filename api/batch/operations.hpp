#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "api/batch/call.hpp"

namespace batchite::api::batch {

struct Operation {
  std::string_view name;  ///< Its id in the specification.
  std::string_view method;
  std::string_view path;  ///< A pattern for `matchPath`.
  std::variant<Response (*)(const Call&), FileWork (*)(const Call&)> handler;
  Versions versions;
};

// Each is defined beside its handlers.
std::span<const Operation> accountOperations();
std::span<const Operation> certificateOperations();
std::span<const Operation> fileOperations();
std::span<const Operation> jobOperations();
std::span<const Operation> nodeOperations();
std::span<const Operation> poolOperations();
std::span<const Operation> scheduleOperations();
std::span<const Operation> taskOperations();

}  // namespace batchite::api::batch
