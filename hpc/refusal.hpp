#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace batchite::hpc {

/// What Slurm's commands exit with when they cannot read an option.
inline constexpr int exitBadOption = 255;

/// Why a command stops. Each line of the message is printed after `COMMAND: error: `.
struct Refusal : std::runtime_error {
  explicit Refusal(const std::string& message, int code = 1, std::string where = {})
      : std::runtime_error(message), exitCode(code), origin(std::move(where)) {}

  int exitCode;
  std::string origin;  ///< The line of a file that is at fault, with its number.
};

/// One whose message is printed as it is.
struct PlainRefusal : Refusal {
  using Refusal::Refusal;
};

/// A mistake in the form of the options, which `getopt` would have found.
struct UsageError : Refusal {
  using Refusal::Refusal;
};

/// Slurm's reason for not taking a job, after a line that explains it.
struct Rejection : Refusal {
  Rejection(const std::string& explanation, std::string slurmReason, std::string where = {})
      : Refusal(explanation, 1, std::move(where)), reason(std::move(slurmReason)) {}

  std::string reason;
};

inline constexpr const char* invalidPartition = "Invalid partition name specified";

}  // namespace batchite::hpc
