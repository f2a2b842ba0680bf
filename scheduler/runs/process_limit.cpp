#include "scheduler/runs/process_limit.hpp"

#include <cstddef>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "scheduler/notices.hpp"

namespace batchite::scheduler {
namespace {

void startProcess(Account& account, StartProcess process, Duration maxWallClock) {
  Run& run = account.runs.at(process.run);
  if (run.lane != nullptr) ++run.lane->running;
  run.exitCodeIfKilled = process.hasInputs() ? std::nullopt : std::optional(killedExitCode(run.os));
  account.outbox.effects.emplace_back(std::move(process));
  account.timeline.scheduleDeadline(run.limit, after(account.now(), maxWallClock));
}

}  // namespace

void startOrHoldProcess(Account& account, StartProcess process, Duration maxWallClock,
                        bool limited) {
  const int limit = account.settings.maxProcesses;
  const RunId id = process.run;
  ProcessLane& lane = account.processLanes.at(static_cast<std::size_t>(process.kind));
  limited = limited && limit > 0;
  if (limited) account.runs.at(id).lane = &lane;
  if (!limited || (lane.running < limit && lane.held.empty())) {
    startProcess(account, std::move(process), maxWallClock);
    return;
  }
  account.runs.at(id).exitCodeIfKilled.reset();
  if (lane.held.empty()) {
    account.notice({notices::commandsHeldBack, "",
                    fmt::format("Running commands reached their limit of {}. Further tasks "
                                "showed as running while their commands waited.",
                                limit)});
  }
  if (!process.keepsDirectory()) {
    account.outbox.effects.emplace_back(
        LeaveFiles{process.directory, process.os, nullptr, account.now()});
  }
  lane.held.emplace(id, ProcessLane::Held{std::move(process), maxWallClock});
}

bool isHeld(const Account& account, RunId id) {
  const auto run = account.runs.find(id);
  return run != account.runs.end() && run->second.lane != nullptr &&
         run->second.lane->held.contains(id);
}

void leaveLane(Run& run, RunId id) {
  ProcessLane* lane = std::exchange(run.lane, nullptr);
  if (lane != nullptr && lane->held.erase(id) == 0) --lane->running;
}

void releaseHeldProcesses(Account& account) {
  for (ProcessLane& lane : account.processLanes) {
    while (!lane.held.empty() && lane.running < account.settings.maxProcesses) {
      auto next = lane.held.extract(lane.held.begin());
      startProcess(account, std::move(next.mapped().process), next.mapped().maxWallClock);
    }
  }
}

}  // namespace batchite::scheduler
