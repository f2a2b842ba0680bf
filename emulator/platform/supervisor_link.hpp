#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <sys/types.h>

#include "base/io/descriptor.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/platform/mount_plan.hpp"
#include "emulator/supervisor/protocol.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

struct MountError : std::system_error {
  MountError(std::error_code code, const std::string& what, bool isOfSystem)
      : std::system_error(code, what), isOfSystem(isOfSystem) {}

  bool isOfSystem;  ///< Mounting a new file system failed, rather than binding a folder.
};

/// One supervisor process, for one thread to command. A second thread does nothing but read its
/// reports, so neither side can stall the other.
class SupervisorLink {
 public:
  using OnEnded = std::function<void(scheduler::ProcessEnded)>;
  /// Told when a run has its container.
  using OnProgress = std::function<void(scheduler::ProcessProgress)>;

  /// Throws `std::system_error` if the supervisor cannot be started.
  SupervisorLink(const std::string& scratchPath, OnEnded onEnded, OnProgress onProgress = {});
  /// Returns once every process has ended. A supervisor that is alive removes the scratch folder.
  ~SupervisorLink();

  /// Returns false, and reports nothing, if the supervisor is dead.
  bool launch(const Launch& launch);
  void kill(scheduler::RunId run);
  /// Waits for the killed runs' processes to be gone, but not long for one that will not die.
  void awaitKills();

  // Each of these waits for its answer. A step that fails is thrown as a `MountError`, and any
  // other failure as a `std::system_error`.

  /// Returns the new machine's number.
  std::uint32_t boot(const std::string& hostName, const MountPlan& plan);
  /// Replaces that view. Without `ids` it is for `admin`, as the first must be.
  void makeView(std::uint32_t machine, std::uint32_t view, const MountPlan& plan,
                const IdMaps& ids = {});
  /// Has the machine notice what has changed in the host's files.
  void refresh(std::uint32_t machine);
  /// Frees the number too.
  void halt(std::uint32_t machine);
  /// Returns whether it did. `halt` must then follow.
  bool haltIfIdle(std::uint32_t machine);

  /// False once it has ended, by itself or with the supervisor. It must still be halted.
  bool isUp(std::uint32_t machine);
  /// What `admin` sees there.
  FileView filesOf(std::uint32_t machine);
  bool isRunning(scheduler::RunId run);
  bool isDead();

 private:
  /// What it takes to explain a run's end.
  struct Running {
    std::string program;
    std::vector<SetUpStep> steps;
    bool inContainer = false;
  };

  struct Machine {
    bool isUp = true;
    int process = 0;
    int root = -1;  ///< That process's descriptor.
    std::optional<supervisor::Report> answer;
  };

  static scheduler::ProcessEnded decodeEnd(const supervisor::Report& report,
                                           const Running& running);
  bool send(std::string_view bytes);
  /// Sends a request about a machine, and waits for its answer or its end.
  supervisor::Report ask(const supervisor::Request& request, std::string_view text = {});
  void layOut(supervisor::Request request, std::string text, const MountPlan& plan);
  void readReports();
  void noteMachine(const supervisor::Report& report);
  std::optional<Running> takeRunning(scheduler::RunId run, bool livesOn = false);
  void failRunning();
  void reap() const;

  OnEnded onEnded_;
  OnProgress onProgress_;
  Descriptor requests_;
  Descriptor reports_;
  pid_t process_ = 0;

  std::mutex mutex_;
  std::condition_variable reported_;
  std::unordered_map<scheduler::RunId, Running> running_;
  std::unordered_set<scheduler::RunId> dying_;
  /// The machine of each run, kept until nothing of the run is left to kill.
  std::unordered_map<scheduler::RunId, std::uint32_t> machineOf_;
  std::map<std::uint32_t, Machine> machines_;
  bool dead_ = false;

  std::thread reader_;
};

}  // namespace batchite::emulator
