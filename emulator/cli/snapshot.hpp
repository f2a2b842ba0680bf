#pragma once

#include <optional>
#include <string>

namespace batchite::cli {

struct SnapshotArguments {
  std::optional<int> port;
  std::string action;  ///< `save` or `restore`.
  std::string file;
};

int manageSnapshot(const SnapshotArguments& arguments);

}  // namespace batchite::cli
