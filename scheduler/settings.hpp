#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"
#include "scheduler/effects.hpp"
#include "scheduler/pools/vm_sizes.hpp"
#include "scheduler/records/fault.hpp"
#include "scheduler/records/identities.hpp"
#include "scheduler/rules.hpp"

namespace batchite::scheduler {

/// How long each transition takes.
struct Delays {
  Duration emptyResize{};
  Duration allocation{};
  Duration stopResize{};
  Duration poolDeletion{};
  Duration autoScaleStart{};
  Duration nodeCreation{};
  Duration nodeStart{};
  Duration nodeRemoval{};
  Duration reboot{};
  Duration reimage{};
  Duration deallocate{};
  Duration taskPickup{};
  Duration jobDisable{};
  Duration jobEnable{};
  Duration jobTerminate{};
  Duration jobDeletion{};
  Duration scheduleTerminate{};
  Duration scheduleDeletion{};
  Duration certificateDeletion{};
};

using Transition = Duration Delays::*;

struct DelayEntry {
  std::string_view name;
  Transition member;
  std::chrono::milliseconds realistic;
};

inline constexpr auto delayTable = [] {
  using namespace std::chrono_literals;
  return std::to_array<DelayEntry>({
      {"emptyResize", &Delays::emptyResize, 1500ms},
      {"allocation", &Delays::allocation, 40s},
      {"stopResize", &Delays::stopResize, 5s},
      {"poolDeletion", &Delays::poolDeletion, 1s},
      {"autoScaleStart", &Delays::autoScaleStart, 1s},
      {"nodeCreation", &Delays::nodeCreation, 10s},
      {"nodeStart", &Delays::nodeStart, 45s},
      {"nodeRemoval", &Delays::nodeRemoval, 90s},
      {"reboot", &Delays::reboot, 70s},
      {"reimage", &Delays::reimage, 100s},
      {"deallocate", &Delays::deallocate, 40s},
      {"taskPickup", &Delays::taskPickup, 700ms},
      {"jobDisable", &Delays::jobDisable, 1300ms},
      {"jobEnable", &Delays::jobEnable, 800ms},
      {"jobTerminate", &Delays::jobTerminate, 2s},
      {"jobDeletion", &Delays::jobDeletion, 5s},
      {"scheduleTerminate", &Delays::scheduleTerminate, 2200ms},
      {"scheduleDeletion", &Delays::scheduleDeletion, 2s},
      {"certificateDeletion", &Delays::certificateDeletion, 5s},
  });
}();

constexpr Delays realisticDelays() {
  Delays delays;
  for (const DelayEntry& entry : delayTable) delays.*entry.member = entry.realistic;
  return delays;
}

/// The defaults are too high to get in the way.
struct Quota {
  int pools = 10'000;
  int activeJobs = 100'000;  ///< Jobs and schedules together.
  int dedicatedCores = 1'000'000;
  int lowPriorityCores = 1'000'000;
  ById<int>
      familyCores;  ///< Dedicated cores by `VmSize::family`; a family not listed has no limit.
};

struct Application {
  std::string id;
  std::string displayName;
  std::vector<std::string> versions;
  std::string defaultVersion;
  ById<Time> activations;  ///< Of the versions that the management plane activated.
};

struct Settings {
  Delays delays;  ///< These last, whoever looks.
  /// In place of each of `delays` that is zero. These end once a client looks or work needs them.
  Delays unobservedDelays;
  Quota quota;
  AccountProfile profile;
  Rules rules;
  std::vector<FaultSpec> faults;   ///< In force from the start.
  bool logsDiagnostics = false;    ///< Whoever sets it must empty `Outbox::diagnostics`.
  std::vector<VmSize> vmSizes;     ///< Added to the catalogue.
  ById<Application> applications;  ///< There from the start.
  bool simulateTasks = false;
  bool simulateAdminStartTasks = false;
  bool runKeptAdminStartTasks = false;  ///< Even those that were queued to be simulated.
  /// The kind that new work gets. Finding it out may take time, so it is asked only for work.
  std::function<NodeKind()> nodeKind = [] { return NodeKind::host; };
  int maxProcesses = 0;  ///< Commands of one kind that run at once; 0 is no limit.
  std::uint64_t seed = 0;
};

}  // namespace batchite::scheduler
