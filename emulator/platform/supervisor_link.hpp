#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <sys/types.h>

#include "base/io/descriptor.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/supervisor/protocol.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// One supervisor process, for one thread to command. A second thread does nothing but read its
/// reports, so neither side can stall the other.
class SupervisorLink {
 public:
  using OnEnded = std::function<void(scheduler::ProcessEnded)>;

  /// Throws `std::system_error` if the supervisor cannot be started.
  SupervisorLink(const std::string& scratchPath, OnEnded onEnded);
  /// Returns once every process has ended. A supervisor that is alive removes the scratch folder.
  ~SupervisorLink();

  /// Returns false, and reports nothing, if the supervisor is dead.
  bool launch(const Launch& launch);
  void kill(scheduler::RunId run);
  /// Waits for the killed runs' processes to be gone, but not long for one that will not die.
  void awaitKills();

 private:
  /// What it takes to explain a run's end.
  struct Running {
    std::string program;
    std::vector<SetUpStep> steps;
    bool inContainer = false;
  };

  static scheduler::ProcessEnded decodeEnd(const supervisor::Report& report,
                                           const Running& running);
  bool send(std::string_view bytes);
  void readReports();
  std::optional<Running> takeRunning(scheduler::RunId run);
  void failRunning();
  void reap() const;

  OnEnded onEnded_;
  Descriptor requests_;
  Descriptor reports_;
  pid_t process_ = 0;

  std::mutex mutex_;
  std::condition_variable killFinished_;
  std::unordered_map<scheduler::RunId, Running> running_;
  std::unordered_set<scheduler::RunId> dying_;
  bool dead_ = false;

  std::thread reader_;
};

}  // namespace batchite::emulator
