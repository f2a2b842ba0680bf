#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

enum class FaultKind : std::uint8_t {
  // These strike a node when they like.
  preempt,
  unusable,
  diskFull,
  lose,
  // These wait for the scheduler to do something.
  failAllocation,
  delayAllocation,
  capacity,
  failStartTask,
  // These wait for files to be moved.
  failMount,
  failDownload,
  failUpload,
  throttleDownload,
  throttleUpload,
  // These wait for a request.
  rejectTask,
  error,
  latency,
  drop,
};

template <>
struct Spelling<FaultKind> {
  static constexpr auto names = std::to_array<std::string_view>(
      {"preempt", "unusable", "diskFull", "lose", "failAllocation", "delayAllocation", "capacity",
       "failStartTask", "failMount", "failDownload", "failUpload", "throttleDownload",
       "throttleUpload", "rejectTask", "error", "latency", "drop"});
};

constexpr bool strikesNodes(FaultKind kind) {
  return kind <= FaultKind::lose;
}
constexpr bool strikesRequests(FaultKind kind) {
  return kind >= FaultKind::rejectTask;
}
constexpr bool strikesFiles(FaultKind kind) {
  return kind >= FaultKind::failMount && !strikesRequests(kind);
}

/// Why a transfer fails.
enum class TransferCause : std::uint8_t { serverError, timeout, notFound, denied };

template <>
struct Spelling<TransferCause> {
  static constexpr auto names =
      std::to_array<std::string_view>({"serverError", "timeout", "notFound", "denied"});
};

struct FaultSpec {
  FaultKind kind = FaultKind::preempt;

  // What it strikes: globs, in any case.
  std::string pool = "*";
  std::string node = "*";
  std::string vmSize = "*";
  std::string operation = "*";
  std::string method = "*";
  std::string path = "*";
  std::string job = "*";
  std::string task = "*";
  std::string url = "*";
  std::string mount = "*";

  // When. A relative start counts from when it is added, and a length from the start.
  std::optional<Time> at;
  Duration delayedBy{};
  Time until = never;
  Duration length = forever;
  std::optional<int> count;
  double probability = 1;
  std::optional<double> ratePerHour;  ///< For each node.

  // How.
  Duration restoreAfter = forever;
  Duration delay{};
  int cores = 0;
  int exitCode = 1;
  int status = 503;
  int retryAfterSeconds = 1;
  bool afterWrite = false;
  TransferCause cause = TransferCause::serverError;

  std::string json;  ///< As it was given, to be listed.
};

enum class FaultState : std::uint8_t { pending, active, ended };

template <>
struct Spelling<FaultState> {
  static constexpr std::array names{"pending", "active", "ended"};
};

struct Fault {
  int id = 0;
  FaultSpec spec;
  FaultState state = FaultState::pending;
  int strikes = 0;
  /// With a rate: how many expected strikes must pass before the next real one.
  double hazardLeft = 0;
  Random random;  ///< Its own, so that one more request does not change what others draw.
  Timer next{Alarm::faultTurn, this};  ///< Its start, and then each look for nodes to strike.
  Timer end{Alarm::faultEnd, this};
  int claims = 0;  ///< Runs whose uploads it may strike. No run outlasts a restart.
  std::optional<std::int64_t> coresTaken;  ///< Of a `capacity`, from when that is first needed.
};

/// A fault that waits for a run's command to exit.
struct UploadFault {
  int id = 0;
  FaultKind kind = FaultKind::failUpload;
  TransferCause cause = TransferCause::serverError;
  Duration delay{};
  std::string victim;
  std::vector<OutputFile> outputs;
};

}  // namespace batchite::scheduler
