#pragma once

#include <string>
#include <vector>

namespace batchite::cli {

struct FormulaCheckArguments {
  std::string file;                  ///< `-` is standard input.
  std::vector<std::string> metrics;  ///< `NAME=V[,V...]`: the newest samples, oldest first.
  std::string time;                  ///< ISO 8601. Empty is now.
  std::string history;               ///< How long the pool has taken samples. Empty is one hour.
  int targetDedicated = 0;
  int targetLowPriority = 0;
};

/// Runs `batchite formula check`. Returns the exit code: 1 if the formula has an error, else 0.
/// Throws `std::invalid_argument` for a bad argument or an unreadable file.
int checkFormula(const FormulaCheckArguments& arguments);

}  // namespace batchite::cli
