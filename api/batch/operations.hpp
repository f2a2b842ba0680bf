#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "api/batch/call.hpp"
#include "api/http/route.hpp"

namespace batchite::api::batch {

struct Operation {
  std::string_view name;  ///< Its id in the specification.
  std::variant<Response (*)(const Call&), FileWork (*)(const Call&)> handler;
  Versions versions;
};

// Each is defined beside its handlers.
std::span<const Route<Operation>> accountOperations();
std::span<const Route<Operation>> certificateOperations();
std::span<const Route<Operation>> fileOperations();
std::span<const Route<Operation>> jobOperations();
std::span<const Route<Operation>> nodeOperations();
std::span<const Route<Operation>> poolOperations();
std::span<const Route<Operation>> scheduleOperations();
std::span<const Route<Operation>> taskOperations();

}  // namespace batchite::api::batch
