#pragma once

#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace batchite::cli {

struct QuotaArguments {
  std::optional<int> port;
  bool json = false;
};

/// The answer of the control call `quota`, for a terminal.
std::string quotaTable(const nlohmann::json& quota);

/// Prints what the default account of the emulator on that port uses, and what it has left.
int printQuota(const QuotaArguments& arguments);

}  // namespace batchite::cli
