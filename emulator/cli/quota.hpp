#pragma once

#include "emulator/cli/commands.hpp"

namespace batchite::cli {

struct QuotaArguments {
  int port = defaultPort;
  bool json = false;
};

/// Prints what the default account of the emulator on that port uses, and what it has left.
int printQuota(const QuotaArguments& arguments);

}  // namespace batchite::cli
