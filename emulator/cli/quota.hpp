#pragma once

#include <optional>

namespace batchite::cli {

struct QuotaArguments {
  std::optional<int> port;
  bool json = false;
};

/// Prints what the default account of the emulator on that port uses, and what it has left.
int printQuota(const QuotaArguments& arguments);

}  // namespace batchite::cli
