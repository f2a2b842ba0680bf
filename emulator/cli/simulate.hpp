#pragma once

#include <optional>
#include <string>
#include <vector>

namespace batchite::cli {

/// Where the record and the page go, if not to their usual names.
struct ResultFiles {
  std::optional<std::string> record;
  std::optional<std::string> page;
};

struct SimulateArguments {
  std::string file;
  std::optional<std::string> seed;
  ResultFiles output;
};

/// Runs a scenario, or the one in a record, and compares its variants.
int simulate(const SimulateArguments& arguments);

struct ReportArguments {
  std::optional<int> port;
  std::optional<std::string> pricesFile;
  std::vector<std::string> labels;  ///< Each is `NAME=TEXT`.
  ResultFiles output;
};

/// Compares the pools of a running emulator in the same way.
int report(const ReportArguments& arguments);

}  // namespace batchite::cli
