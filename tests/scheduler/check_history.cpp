#include <algorithm>
#include <functional>
#include <type_traits>

#include "tests/scheduler/checkers.hpp"

namespace batchite::scheduler::testing {
namespace {

class Digest {
 public:
  explicit Digest(std::uint64_t value = 0) : value_(value) {}

  Digest& operator()(const auto&... parts) {
    (add(parts), ...);
    return *this;
  }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void add(Number number) {
    value_ = (value_ ^ (value_ >> 29U) ^ static_cast<std::uint64_t>(number)) * 0x100000001b3U + 1;
  }
  template <class Value>
  void add(const std::optional<Value>& value) {
    add(value.has_value());
    if (value) add(*value);
  }
  template <class State>
  void add(const Lifecycle<State>& life) {
    (*this)(life.state, life.since, life.previous, life.previousSince);
  }
  void add(std::string_view text) { add(std::hash<std::string_view>()(text)); }
  void add(Time time) { add(time.time_since_epoch().count()); }
  void add(const Execution& run) {
    (*this)(run.start.get(), run.end.get(), run.exitCode, run.failure != nullptr, run.retries,
            run.extras->lastRetry);
  }
  void add(const SpecialRun& run) { add(run.execution); }

  std::uint64_t value_;
};

std::string keyOf(RecordKind kind, const std::string& owner, const std::string& id) {
  return std::string(nameOf(kind)) + '/' + owner + '/' + id;
}

void capturePool(Snapshot& snapshot, const Pool& pool) {
  Digest digest;
  digest(pool.modified, pool.state, pool.allocationSince, pool.target.dedicated,
         pool.target.lowPriority, pool.resizeTimeout.count(), pool.autoScaler.has_value());
  for (const Problem& error : pool.resizeErrors) digest(error.code);
  if (pool.autoScaler && pool.autoScaler->lastRun) digest(pool.autoScaler->lastRun->time);
  snapshot[keyOf(RecordKind::pool, "", pool.id)] = {nameOf(pool.allocation), digest.value()};
  for (const auto& [id, node] : pool.nodes) {
    snapshot[keyOf(RecordKind::node, pool.id, id)] = {
        nameOf(node.state),
        Digest()(node.stateSince, node.lastBoot, node.online, node.schedulingEnabled, node.draining,
                 node.disk->name, node.startRun, node.users.size())
            .value()};
  }
}

void captureJob(Snapshot& snapshot, const Job& job) {
  Digest digest;
  digest(job.modified, job.life, job.poolId, job.ended, job.terminateReason, job.spec.priority);
  for (const auto& [id, entry] : job.nodes) digest(id, entry.preparation, entry.release);
  snapshot[keyOf(RecordKind::job, "", job.id)] = {nameOf(job.life.state), digest.value()};
  for (const auto& [id, task] : job.tasks) {
    snapshot[keyOf(RecordKind::task, job.id, id)] = {
        nameOf(task.life.state), Digest()(task.modified, task.life, task.execution, task.requeues,
                                          task.cleanedUp, task.disk ? task.disk->name : "")
                                     .value()};
  }
}

/// What may follow each state. A record that does not exist is `removed`.
const std::map<std::string, std::string, std::less<>>& legalTransitions() {
  static const std::string broken = " preempted unusable unknown leavingpool";
  static const std::string down = " rebooting reimaging deallocating" + broken;
  static const std::string up = " waitingforstarttask idle offline";
  static const std::map<std::string, std::string, std::less<>> table{
      {"pool removed", "resizing"},
      {"pool steady", "resizing removed"},
      {"pool resizing", "resizing stopping steady removed"},
      {"pool stopping", "steady resizing removed"},
      {"node removed", "creating"},
      {"node creating", "starting rebooting" + broken},
      {"node starting", up + broken},
      {"node waitingforstarttask", "starttaskfailed idle offline rebooting" + broken},
      {"node starttaskfailed", down},
      {"node idle", "running offline" + down},
      {"node running", "idle offline" + down},
      {"node offline", "idle" + down},
      {"node rebooting", up + broken},
      {"node reimaging", up + broken},
      {"node deallocating", "deallocated leavingpool"},
      {"node deallocated", "starting leavingpool"},
      {"node leavingpool", "removed running idle offline starttaskfailed waitingforstarttask"},
      {"node preempted", "creating leavingpool"},
      {"node unusable", "starting rebooting reimaging leavingpool"},
      {"node unknown", "starting leavingpool"},
      {"job removed", "active"},
      {"job active", "disabling terminating completed deleting"},
      {"job disabling", "disabling disabled enabling terminating deleting"},
      {"job disabled", "enabling terminating deleting"},
      {"job enabling", "active terminating deleting"},
      {"job terminating", "terminating completed deleting"},
      {"job completed", "deleting"},
      {"job deleting", "deleting removed"},
      {"task removed", "active"},
      {"task active", "preparing running completed removed"},
      {"task preparing", "active running completed removed"},
      {"task running", "active completed removed"},
      {"task completed", "active removed"},
      {"schedule removed", "active"},
      {"schedule active", "disabled terminating completed deleting"},
      {"schedule disabled", "active terminating completed deleting"},
      {"schedule terminating", "terminating completed deleting"},
      {"schedule completed", "deleting"},
      {"schedule deleting", "deleting removed"},
      {"certificate removed", "active"},
      {"certificate active", "deleting"},
      {"certificate deleting", "deletefailed removed"},
      {"certificate deletefailed", "active deleting"},
      {"fault removed", "pending active ended"},
      {"fault pending", "active ended removed"},
      {"fault active", "ended removed"},
      {"fault ended", "removed"}};
  return table;
}

std::vector<std::string> parentsOf(const TaskDetails& details) {
  std::vector<std::string> parents = details.dependencies.ids;
  for (const Range& range : details.dependencies.ranges) {
    for (int id = range.first; id <= range.last; ++id) parents.push_back(std::to_string(id));
  }
  return parents;
}

}  // namespace

Snapshot snapshotOf(const Account& account) {
  Snapshot snapshot;
  for (const auto& [id, pool] : account.pools) capturePool(snapshot, pool);
  for (const auto& [id, job] : account.jobs) captureJob(snapshot, job);
  for (const auto& [id, schedule] : account.schedules) {
    snapshot[keyOf(RecordKind::schedule, "", id)] = {
        nameOf(schedule.life.state),
        Digest()(schedule.modified, schedule.life, schedule.nextRun, schedule.ended,
                 schedule.jobsMade, schedule.autoPoolId)
            .value()};
  }
  for (const auto& [id, certificate] : account.certificates) {
    snapshot[keyOf(RecordKind::certificate, "", id)] = {nameOf(certificate.life.state),
                                                        Digest()(certificate.life).value()};
  }
  for (const auto& [id, fault] : account.faults) {
    snapshot[keyOf(RecordKind::fault, "", std::to_string(id))] = {nameOf(fault.state),
                                                                  Digest()(fault.strikes).value()};
  }
  return snapshot;
}

void HistoryChecker::follow(const Account& account) {
  std::set<std::string> reported;
  for (const Change& change : account.outbox.changes) {
    const std::string key = keyOf(change.kind, change.owner, change.id);
    expect(change.time >= last_ && change.time <= account.now(), "time goes forwards", key);
    last_ = change.time;
    digest_ = Digest(digest_)(change.time, key, change.event, change.detail).value();
    reported.insert(key);
    if (change.kind == RecordKind::task) followTask(account, change);
    followState(change, key);
  }
  Snapshot now = snapshotOf(account);
  expect(now.size() == states_.size(), "every record's coming and going is reported");
  for (const auto& [key, print] : now) {
    expect(states_[key] == print.state, "the last state reported is the record's", key);
    expect(reported.contains(key) || snapshot_[key] == print, "every change is reported", key);
  }
  snapshot_ = std::move(now);
  checkBlockedTasks(account);
}

void HistoryChecker::followState(const Change& change, const std::string& key) {
  const std::string kind = std::string(nameOf(change.kind)) + ' ';
  const std::string event(change.event);
  // Neither a state, nor (for a pool) one of the allocation states that are followed here.
  if (!legalTransitions().contains(kind + event)) return;
  const auto known = states_.try_emplace(key, "removed").first;
  const std::string& next = legalTransitions().at(kind + std::string(known->second));
  expect((' ' + next + ' ').find(' ' + event + ' ') != std::string::npos, "an illegal transition",
         key + " from " + std::string(known->second) + " to " + event);
  reached_.insert(kind + event);
  known->second = change.event;
  if (event != "removed") return;
  states_.erase(known);
  if (change.kind != RecordKind::job) return;
  jobs_.erase(change.id);
  const std::string tasks = keyOf(RecordKind::task, change.id, "");
  std::erase_if(states_, [&](const auto& entry) { return entry.first.starts_with(tasks); });
}

void HistoryChecker::followTask(const Account& account, const Change& change) {
  JobHistory& job = jobs_[change.owner];
  if (change.id == "manager") return;
  if (!job.tasks.contains(change.id)) {
    job.tasks[change.id] = account.jobs.at(change.owner).tasks.at(change.id).spec.details;
  }
  const TaskDetails& details = *job.tasks[change.id];
  if (change.event == "preparing" || change.event == "running") {
    for (const std::string& parent : parentsOf(details)) {
      expect(job.satisfied.contains(parent), "no task starts before its parents", change.id);
    }
  } else if (change.event == "completed") {
    if (change.detail.starts_with("success") ||
        details.exitConditions.otherwise.dependencyAction == DependencyAction::satisfy) {
      job.satisfied.insert(change.id);
    }
  } else if (change.event == "removed") {
    job.tasks.erase(change.id);
  }
}

void HistoryChecker::checkBlockedTasks(const Account& account) {
  for (const auto& [jobId, job] : account.jobs) {
    const JobHistory& history = jobs_[jobId];
    const auto isOpen = [&](const std::string& parent) {
      return !history.satisfied.contains(parent);
    };
    for (const auto& [id, task] : job.tasks) {
      expect(task.wait != Wait::dependency ||
                 std::ranges::any_of(parentsOf(*task.spec.details), isOpen),
             "a blocked task has a parent to wait for", id);
    }
  }
}

}  // namespace batchite::scheduler::testing
