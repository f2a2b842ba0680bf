#include "scheduler/account.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/faults/faults.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/tasks/placement.hpp"

namespace batchite::scheduler {

Account::Account(Settings settings, Time start)
    : settings(std::move(settings)), timeline(start), created(start), random_(this->settings.seed) {
  applications = this->settings.applications;
  for (const FaultSpec& fault : this->settings.faults) addFault(*this, fault);
}

Time Account::nextStamp() {
  lastStamp_ = std::max(now(), lastStamp_ + Duration(1));
  return lastStamp_;
}

void Account::report(RecordKind kind, std::string_view owner, std::string_view id,
                     std::string_view event, std::string detail) {
  outbox.changes.push_back(
      {now(), kind, std::string(owner), std::string(id), event, std::move(detail)});
  if (!unsaved) return;
  noteUnsaved(*enumNamed<Part>(nameOf(kind)), owner, id);
  if (kind == RecordKind::job && event == "removed") unsaved->removedJobs.emplace(id);
  if (kind == RecordKind::pool) {
    for (const Part part : {Part::samples, Part::activity, Part::points}) noteUnsaved(part, "", id);
  }
}

void Account::noteUnsaved(Part part, std::string_view owner, std::string_view id) {
  Unsaved::Ids& ids = unsaved->parts[part][std::string(owner)];
  // Ids mostly come in order, and often twice in a row.
  if (ids.empty() || *ids.rbegin() != id) ids.emplace_hint(ids.end(), id);
}

bool isMidInstant(const Account& account) {
  return account.timeline.isAnyDue() || !account.poolsToPlace.empty();
}

bool runUntil(Account& account, Time time, std::size_t budget) {
  time = std::max(time, account.now());
  Timeline& timeline = account.timeline;
  std::size_t earlierSteps = 0;
  for (std::size_t steps = 0;; ++steps) {
    // Placement waits for all that happens in one instant, or the first node up would get every
    // task.
    if (!timeline.isAnyDue()) {
      steps += placeTasks(account, budget - std::min(budget, steps));
      releaseHeldProcesses(account);
    }
    if (isMidInstant(account)) {
      if (steps >= budget) return false;
    } else {
      if (timeline.nextDue() > time || timeline.nextDue() == never) break;
      earlierSteps += std::exchange(steps, 0);
      if (earlierSteps >= budget) return false;
    }
    timeline.fireNext();
  }
  timeline.moveTo(time);
  return true;
}

}  // namespace batchite::scheduler
