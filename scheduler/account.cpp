#include "scheduler/account.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace batchite::scheduler {

Account::Account(Settings settings, Time start)
    : settings(std::move(settings)), timeline(start), created(start), random_(this->settings.seed) {
  applications = this->settings.applications;
}

void Account::beginTransition(Timer& timer, Transition transition) {
  const Duration fixed = settings.delays.*transition;
  const Duration unobserved = settings.unobservedDelays.*transition;
  if (fixed == Duration::zero() && unobserved > Duration::zero()) {
    timeline.scheduleYielding(timer, unobserved);
  } else {
    timeline.schedule(timer, fixed);
  }
}

void Account::beginTransition(Pool& pool, Timer& timer, Transition transition) {
  beginTransition(timer, transition);
  if (timer.place().yields) poolsToPlace.try_emplace(pool.serial, &pool);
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

void Account::touchItems(Part part, std::string_view owner, ItemNumbers items) {
  if (!unsaved) return;
  for (std::int64_t number = items.begin; number < items.end; ++number) touch(part, owner, number);
}

void Account::noteUnsaved(Part part, std::string_view owner, std::string_view id) {
  Unsaved::Ids& ids = unsaved->parts[part][std::string(owner)];
  // Ids mostly come in order, and often twice in a row.
  if (ids.empty() || *ids.rbegin() != id) ids.emplace_hint(ids.end(), id);
}

bool isMidInstant(const Account& account) {
  return account.timeline.isAnyDue() || !account.poolsToPlace.empty();
}

}  // namespace batchite::scheduler
