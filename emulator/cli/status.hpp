#pragma once

#include <optional>

namespace batchite::cli {

struct StatusArguments {
  std::optional<int> port;
  bool watch = false;
  bool json = false;
};

int printStatus(const StatusArguments& arguments);

int printDashboardLink(std::optional<int> port);

}  // namespace batchite::cli
