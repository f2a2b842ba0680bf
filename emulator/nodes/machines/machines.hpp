#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "emulator/nodes/commands/run_site.hpp"
#include "emulator/nodes/machines/mount_plans.hpp"
#include "emulator/platform/activity_count.hpp"
#include "emulator/platform/supervisor_link.hpp"

namespace batchite::emulator {

/// The machines that are up. A node's machine boots for its first command, and its system becomes
/// writable for its first `admin` command. For one thread. Failures throw `std::system_error` or
/// `LaunchError`.
class Machines {
 public:
  /// Beyond this many, those that were used longest ago are halted if that loses nothing.
  static constexpr std::size_t usualMost = 64;

  Machines(SupervisorLink& supervisor, ActivityCount activity)
      : supervisor_(supervisor), activity_(std::move(activity)) {}

  /// Boots the run's machine if need be. It is not halted for idleness while the result is held.
  std::shared_ptr<const FileView> filesFor(const RunSite& site);
  /// Null unless the node's machine is up.
  std::shared_ptr<const FileView> filesIfUp(const std::string& disk);
  /// Has the run's machine notice what has changed in the host's files. That costs a tenth of a
  /// short run, so it is skipped if it was done within a tick and there was no activity since.
  void refreshIfDue(const RunSite& site);
  /// Has the launch happen on that machine, as the run's user.
  void place(const RunSite& site, Launch& launch, const OwnMounts& volumes = {});
  void halt(const std::string& disk);

  /// Why `admin` cannot change the system; empty unless that has been tried and failed.
  [[nodiscard]] const std::string& whyReadOnly() const { return whyReadOnly_; }

 private:
  struct Machine {
    std::uint32_t number = 0;
    MachineSpec spec;
    // How things stood on this machine at the boot.
    std::filesystem::file_time_type temporaryFolderAsOf;
    std::vector<std::uint64_t> identities;

    // The activity and the time, as of its last refresh.
    ActivityCount activity;
    std::chrono::steady_clock::time_point refreshed;

    bool isLayered = false;
    bool overlaysTemporary = true;
    std::weak_ptr<const FileView> files;
    /// Each user's view, by the name, directories and volumes that it was made for.
    std::map<std::string, std::uint32_t> views;
    /// Runs that may still change which places other users can write, or replace a folder that is
    /// read-only to them.
    std::vector<scheduler::RunId> unsettlingRuns;
    std::list<std::string>::iterator lastUse;
  };

  Machine& bootedFor(const RunSite& site);
  /// Halts the machine if a folder that it shows from this one has been replaced. Returns whether
  /// it did.
  bool haltIfOutdated(const Machine& machine);
  Machine boot(const RunSite& site);
  /// Tries each way of layering that may work here. Returns whether one did.
  bool makeChangeable(Machine& machine);
  std::uint32_t viewFor(Machine& machine, const RunSite& site, const OwnMounts& volumes);
  std::shared_ptr<const FileView> filesOf(Machine& machine);
  void haltIdleMachines();

  SupervisorLink& supervisor_;
  ActivityCount activity_;
  std::map<std::string, Machine> machines_;  ///< By disk.
  std::list<std::string> byLastUse_;
  std::string whyReadOnly_;
};

}  // namespace batchite::emulator
