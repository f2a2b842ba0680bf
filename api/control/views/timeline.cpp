#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "api/control/query.hpp"
#include "api/control/views/page.hpp"
#include "api/control/views/views.hpp"

namespace batchite::api::control {
namespace {

// A lane with more bars than it has room to show is summed up in columns.
constexpr std::size_t maxBarsPerLane = 200;
constexpr std::size_t columnsPerLane = 120;
constexpr std::uint64_t usualLanes = 24;

struct Bar {
  std::string_view node;
  std::string_view job;
  std::string_view task;
  std::string_view outcome;
  Time from;
  Time to;
  int slots = 1;
};

/// Finds in the event log the attempts that no record holds: those of a task that has since been
/// retried, requeued, reactivated or deleted.
class EarlierAttempts {
 public:
  EarlierAttempts(const BoundedLog<scheduler::Change>& events, const scheduler::Pool& pool) {
    for (std::uint64_t number = events.dropped() + 1; number <= events.last(); ++number) {
      const scheduler::Change& change = events.at(number);
      if (change.kind == scheduler::RecordKind::task) {
        readTaskEvent(change);
      } else if (change.kind == scheduler::RecordKind::node && change.owner == pool.id) {
        nodes_.insert(change.id);
      } else if (change.kind == scheduler::RecordKind::pool && change.id == pool.id) {
        if (change.event == nameOf(scheduler::PoolState::active)) sawPoolCreated_ = true;
      } else if (change.kind == scheduler::RecordKind::job && change.event == "removed") {
        for (const auto& [task, bar] : latest_[change.id]) retire(bar, "deleted", change.time);
        latest_.erase(change.id);
      }
    }
    std::erase_if(bars_, [&](const Bar& bar) {
      return !nodes_.contains(bar.node) && !pool.nodes.contains(bar.node);
    });
  }

  [[nodiscard]] const std::vector<Bar>& bars() const { return bars_; }

  /// False if the log begins after the pool did, because it overflowed or the state was restored.
  [[nodiscard]] bool areComplete() const { return sawPoolCreated_; }

 private:
  void readTaskEvent(const scheduler::Change& change) {
    auto& tasks = latest_[change.owner];
    if (change.event == "running") {
      tasks[change.id] = {change.detail, change.owner, change.id, "running", change.time, never};
      return;
    }
    const auto found = tasks.find(change.id);
    if (found == tasks.end()) return;
    Bar& bar = found->second;
    if (change.event == "completed") {
      bar.outcome = change.detail.starts_with("success") ? "succeeded" : "failed";
      bar.to = change.time;
    } else if (change.event == "active" || change.event == "removed") {
      const std::string_view restart = change.detail == "requeued" ? "requeued" : "retried";
      retire(bar, change.event == "removed" ? "deleted" : restart, change.time);
      tasks.erase(found);
    }
  }

  /// An attempt that had completed keeps its own outcome and end.
  void retire(Bar bar, std::string_view outcome, Time time) {
    if (bar.to == never) {
      bar.outcome = outcome;
      bar.to = time;
    }
    bars_.push_back(bar);
  }

  std::map<std::string_view, std::map<std::string_view, Bar>> latest_;  ///< By job, then task.
  std::set<std::string_view> nodes_;  ///< The pool's, including those that have left.
  std::vector<Bar> bars_;
  bool sawPoolCreated_ = false;
};

/// The attempts on one node, or on several that followed one another.
struct Lane {
  std::string_view node;  ///< The latest.
  int nodes = 1;
  Time first = never;
  Time last = Time::min();
  std::vector<Bar> bars;
};

/// The attempts that ran on one pool and ended no sooner than `since`, by node.
class Lanes {
 public:
  Lanes(const scheduler::Account& account, const scheduler::Pool& pool, Time since)
      : account_(account), pool_(pool), since_(since) {}

  /// A task's record holds only its latest attempt.
  void addLatestAttempts() {
    for (const auto& [jobId, job] : account_.jobs) {
      for (const auto& [id, task] : job.tasks) {
        if (!task.execution.start || !equalNoCase(task.disk->poolId, pool_.id)) continue;
        Bar bar{task.disk->nodeId,
                jobId,
                id,
                progressOf(task),
                *task.execution.start,
                task.execution.end.get().value_or(account_.now()),
                task.spec.slots};
        add(bar);
        for (const auto& disk : task.extras->subtaskDisks) {
          bar.node = disk->nodeId;
          add(bar);
        }
      }
    }
  }

  void addEarlierAttempts(const EarlierAttempts& earlier) {
    for (const Bar& bar : earlier.bars()) add(bar);
  }

  /// A new node reuses the lane of one that has left. Otherwise a pool that scales is mostly gaps.
  [[nodiscard]] std::vector<Lane> packed() const {
    std::map<std::pair<Time, std::string_view>, const Lane*> byStart;
    for (const auto& [node, lane] : lanes_) byStart.try_emplace({lane.first, node}, &lane);
    std::vector<Lane> lanes;
    std::set<std::pair<Time, std::size_t>> ending;
    std::set<std::size_t> vacant;
    for (const auto& [start, next] : byStart) {
      while (!ending.empty() && ending.begin()->first < next->first) {
        vacant.insert(ending.extract(ending.begin()).value().second);
      }
      const std::size_t index =
          vacant.empty() ? lanes.size() : vacant.extract(vacant.begin()).value();
      if (index == lanes.size()) lanes.push_back({.nodes = 0});
      Lane& lane = lanes[index];
      lane.node = next->node;
      ++lane.nodes;
      lane.bars.insert(lane.bars.end(), next->bars.begin(), next->bars.end());
      if (!pool_.nodes.contains(next->node)) ending.emplace(next->last, index);
    }
    return lanes;
  }

  [[nodiscard]] Time from() const { return std::min(from_, to()); }
  [[nodiscard]] Time to() const { return lanes_.empty() ? account_.now() : to_; }

 private:
  void add(Bar bar) {
    if (bar.to < since_) return;
    Lane& lane = lanes_[bar.node];
    lane.node = bar.node;
    lane.last = std::max(lane.last, bar.to);
    lane.first = std::min(lane.first, bar.from);
    bar.from = std::max(bar.from, since_);
    from_ = std::min(from_, bar.from);
    to_ = std::max(to_, bar.to);
    lane.bars.push_back(bar);
  }

  const scheduler::Account& account_;
  const scheduler::Pool& pool_;
  Time since_;
  Time from_ = never;
  Time to_ = Time::min();
  std::unordered_map<std::string_view, Lane> lanes_;
};

void writeBars(JsonWriter& json, std::vector<Bar> bars) {
  std::ranges::stable_sort(bars, {}, &Bar::from);
  json.key("bars").beginArray();
  for (const Bar& bar : bars) {
    json.beginObject()
        .member("job", bar.job)
        .member("task", bar.task)
        .member("outcome", bar.outcome);
    json.member("node", bar.node).member("from", bar.from).member("to", bar.to).endObject();
  }
  json.endArray();
}

/// For each column, the percentage of the node's slots that were in use, and the tasks that failed.
void writeColumns(JsonWriter& json, const Lane& lane, Time from, Time to, int slotsPerNode) {
  const auto position = [&, span = std::chrono::duration<double>(std::max(to - from, Duration(1)))](
                            Time time) { return (time - from) / span * columnsPerLane; };
  const auto columnAt = [](double at) {
    return std::min(static_cast<std::size_t>(at), columnsPerLane - 1);
  };
  std::vector<double> busy(columnsPerLane);
  std::vector<int> failures(columnsPerLane);
  for (const Bar& bar : lane.bars) {
    const double begin = position(bar.from);
    const double end = position(bar.to);
    for (std::size_t column = columnAt(begin); column <= columnAt(end); ++column) {
      const auto left = static_cast<double>(column);
      busy[column] += (std::min(end, left + 1) - std::max(begin, left)) * bar.slots;
    }
    if (bar.outcome == "failed") ++failures[columnAt(end)];
  }
  json.key("load").beginArray();
  for (const double slots : busy) json.value(std::lround(100 * slots / slotsPerNode));
  json.endArray().key("failures").beginArray();
  for (const int count : failures) json.value(count);
  json.endArray();
}

}  // namespace

void viewTimeline(const Call& call) {
  const Query query(call, {"last", "skip", "top"});
  const scheduler::Account& account = call.host.account();
  const scheduler::Pool& pool = poolInPath(call);
  const auto last = query.text("last") ? parseDuration(*query.text("last")) : forever;
  if (!last || *last < Duration::zero()) query.refuse("last", "It must be a duration such as PT1H");

  Lanes lanes(account, pool, account.now() - std::min(*last, account.now() - pool.created));
  const BoundedLog<scheduler::Change>& events = call.host.journal().events;
  const EarlierAttempts earlier(events, pool);
  lanes.addEarlierAttempts(earlier);
  lanes.addLatestAttempts();

  JsonWriter json;
  json.beginObject().member("from", lanes.from()).member("to", lanes.to());
  if (!earlier.areComplete()) {
    const bool hasEvents = events.last() > events.dropped();
    json.member("eventsSince", hasEvents ? events.at(events.dropped() + 1).time : account.now());
  }
  ViewPage page(query, json.key("lanes"), usualLanes);
  for (const Lane& lane : lanes.packed()) {
    if (!page.takesNext()) continue;
    json.beginObject().member("node", lane.node).member("attempts", lane.bars.size());
    json.member("nodes", lane.nodes).member("gone", !pool.nodes.contains(lane.node));
    if (lane.bars.size() <= maxBarsPerLane) {
      writeBars(json, lane.bars);
    } else {
      writeColumns(json, lane, lanes.from(), lanes.to(), pool.configuration.slotsPerNode);
    }
    json.endObject();
  }
  call.reply(jsonAnswer(page.finish().endObject()));
}

}  // namespace batchite::api::control
