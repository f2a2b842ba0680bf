#include <algorithm>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/why/explanations.hpp"
#include "scheduler/why/phrases.hpp"

namespace batchite::scheduler {
namespace {

using why::counted;
using why::dueIn;

/// The account's quota that a resize error stands for.
struct SpentQuota {
  std::string what;
  std::string option;
  int used = 0;
  int limit = 0;
};

/// Its first value is a sentence, or Azure Compute's error as JSON.
std::string reasonOf(const NameValues& bootFailure) {
  const std::string& text = bootFailure.front().value;
  const auto error = nlohmann::json::parse(text, nullptr, false);
  return error.is_object() ? error.value(nlohmann::json::json_pointer("/error/message"), text)
                           : text;
}

class PoolExaminer {
 public:
  PoolExaminer(const Account& account, const Pool& pool) : account_(account), pool_(pool) {}

  Explanations examine() && {
    if (pool_.state == PoolState::deleting) {
      add({Cause::poolDeleting, Outlook::stuck, fmt::format("Pool {} is being deleted.", pool_.id),
           "Create it again once it has gone, or move its jobs to another pool."});
      return std::move(found_);
    }
    for (const Problem& error : pool_.resizeErrors) examineResizeError(error);
    examineFailedStartTasks();
    examineLostNodes();
    examineOfflineNodes();
    examineStartingNodes();
    examineFormula();
    examineSize();
    why::sortByUrgency(found_);
    return std::move(found_);
  }

 private:
  /// The nodes that share a trouble.
  struct Group {
    const Node* first = nullptr;
    std::int64_t count = 0;
    Time soonest = never;  ///< When the first of them changes by itself.
  };

  void add(Explanation explanation) {
    explanation.pool = pool_.id;
    found_.push_back(std::move(explanation));
  }

  [[nodiscard]] Group nodesThat(const auto& belongs) const {
    Group group;
    for (const auto& [id, node] : pool_.nodes) {
      if (!belongs(node)) continue;
      if (group.count++ == 0) group.first = &node;
      group.soonest = std::min(group.soonest, node.timer.due());
      if (node.state == NodeState::waitingForStartTask) {
        group.soonest = std::min(group.soonest, account_.runs.at(node.startRun->run).finish.due());
      }
    }
    return group;
  }

  [[nodiscard]] Group nodesIn(std::initializer_list<NodeState> states) const {
    if (std::ranges::none_of(states, [&](NodeState state) { return pool_.nodesIn(state) > 0; })) {
      return {};
    }
    return nodesThat([&](const Node& node) { return std::ranges::count(states, node.state) > 0; });
  }

  /// `Pool p has 2 of its 3 nodes`.
  [[nodiscard]] std::string share(const Group& group) const {
    if (pool_.nodes.size() == 1) return fmt::format("Pool {} has its only node", pool_.id);
    return fmt::format("Pool {} has {} of its {}", pool_.id, group.count,
                       counted(std::ssize(pool_.nodes), "node"));
  }

  [[nodiscard]] std::string progress() const {
    const std::int64_t nodes = std::ssize(pool_.nodes);
    const std::int64_t target = std::int64_t{pool_.target.dedicated} + pool_.target.lowPriority;
    return nodes > target
               ? fmt::format("{} against a target of {}", counted(nodes, "node"), target)
               : fmt::format("{} of the {} that it wants", nodes, counted(target, "node"));
  }

  [[nodiscard]] std::optional<SpentQuota> quotaBehind(const Problem& error) const {
    const Quota& quota = account_.settings.quota;
    if (error.code == "AccountCoreQuotaReached") {
      return SpentQuota{"dedicated", "dedicatedCores", account_.coresInUse.dedicated,
                        quota.dedicatedCores};
    }
    if (error.code == "AccountLowPriorityCoreQuotaReached") {
      return SpentQuota{"low-priority", "lowPriorityCores", account_.coresInUse.lowPriority,
                        quota.lowPriorityCores};
    }
    const std::string& family = pool_.configuration.size.family;
    if (error.code == "AccountVMSeriesCoreQuotaReached" && quota.familyCores.contains(family)) {
      const auto used = account_.familyCoresInUse.find(family);
      return SpentQuota{family, "familyCores",
                        used != account_.familyCoresInUse.end() ? used->second : 0,
                        quota.familyCores.at(family)};
    }
    return std::nullopt;
  }

  void examineResizeError(const Problem& error) {
    // A formula's pool keeps an old error after its target has dropped to what it has.
    if (pool_.autoScaler && pool_.current() == pool_.target) return;
    if (const NameValues& misfit = pool_.configuration.bootFailure;
        !misfit.empty() && error.code == "AllocationFailed") {
      add({Cause::resizeFailed, Outlook::stuck,
           fmt::format("Pool {} has {}: its resize ended with {}. {}", pool_.id, progress(),
                       error.code, reasonOf(misfit)),
           "Use a size that suits the image and the disks, or change those to suit the size."});
      return;
    }
    const std::string_view again = pool_.autoScaler
                                       ? "The next evaluation of its formula tries again."
                                       : "It does not try again until it is resized.";
    const auto quota = quotaBehind(error);
    if (!quota) {
      add({Cause::resizeFailed, Outlook::stuck,
           fmt::format("Pool {} has {}: its resize ended with {}.", pool_.id, progress(),
                       why::describe(error)),
           fmt::format("Ask for fewer nodes or another size, or allow the resize more time. {}",
                       again)});
      return;
    }
    add({Cause::quotaReached, Outlook::stuck,
         fmt::format("Pool {} has {}: it reached the quota of {} {} cores ({}). {} are in use, and "
                     "a node takes {}.",
                     pool_.id, progress(), quota->limit, quota->what, error.code, quota->used,
                     pool_.configuration.size.cores),
         fmt::format("Shrink another pool, or raise quota.{}. {}", quota->option, again)});
  }

  void examineFailedStartTasks() {
    const Group group = nodesIn({NodeState::startTaskFailed});
    if (group.count == 0) return;
    const Node& node = *group.first;
    add({Cause::startTaskFailed, Outlook::stuck,
         fmt::format("{} out of use, because the start task {}.", share(group),
                     why::howItFailed(node.startRun->execution)),
         why::cureFor(node.startRun->execution,
                      "Fix the pool's start task, then reboot or reimage those nodes."),
         Location{node.disk->name, "startup"}});
  }

  void addLostNodes(Cause code, const Group& group, std::string_view state, std::string_view cure) {
    if (group.count == 0) return;
    const bool comesBack = group.soonest != never;
    const auto& error = group.first->error;
    add({code, comesBack ? Outlook::waiting : Outlook::stuck,
         fmt::format("{} {}{}.", share(group), state,
                     error ? ", after " + why::describe(*error) : ""),
         comesBack ? fmt::format("Wait: the first comes back {}.", dueIn(account_, group.soonest))
                   : std::string(cure)});
  }

  void examineLostNodes() {
    addLostNodes(Cause::nodesPreempted, nodesIn({NodeState::preempted}), "pre-empted",
                 "Remove them and resize the pool, or use dedicated nodes.");
    addLostNodes(Cause::nodesUnusable, nodesIn({NodeState::unusable, NodeState::unknown}),
                 "unusable or out of contact", "Reboot, reimage or remove them.");
  }

  void examineOfflineNodes() {
    const Group group = nodesThat([](const Node& node) {
      return !node.schedulingEnabled && node.state != NodeState::starting &&
             node.state != NodeState::leavingPool;
    });
    if (group.count == 0) return;
    add({Cause::schedulingDisabled, Outlook::stuck,
         fmt::format("{} deallocated or with scheduling disabled.", share(group)),
         "Start those nodes, or enable scheduling on them."});
  }

  void examineStartingNodes() {
    using enum NodeState;
    const Group group = nodesIn({creating, starting, waitingForStartTask, rebooting, reimaging});
    if (group.count == 0) return;
    std::string cause = fmt::format("{} still starting.", share(group));
    if (const Group setup = nodesIn({waitingForStartTask}); setup.count > 0) {
      cause += fmt::format(" The start task is running on {}, in attempt {}.", setup.count,
                           setup.first->startRun->execution.retries + 1);
    }
    add({Cause::nodesStarting, Outlook::waiting, std::move(cause),
         group.soonest == never
             ? "Wait for what runs on them to end."
             : fmt::format("Wait: their next step is {}.", dueIn(account_, group.soonest))});
  }

  [[nodiscard]] std::string nextEvaluation() const {
    return dueIn(account_,
                 std::min(pool_.autoScaler->firstRun.due(), pool_.autoScaler->nextRun.due()));
  }

  [[nodiscard]] std::string_view formulaLine(int number) const {
    constexpr std::size_t longestQuote = 200;
    std::string_view rest = pool_.autoScaler->settings.formula;
    for (int line = 1; line < number; ++line) takePart(rest, "\n");
    return takePart(rest, "\r\n").substr(0, longestQuote);
  }

  void examineFormula() {
    if (!pool_.autoScaler || !pool_.autoScaler->lastRun) return;
    const auto& error = pool_.autoScaler->lastRun->evaluation.error;
    if (!error) return;
    std::string cause = fmt::format(
        "The formula of pool {} failed at line {}, column {}, in `{}`: {}", pool_.id, error->line,
        error->column, formulaLine(error->line), why::asSentence(error->reason));
    if (error->kind == autoscale::FormulaError::Kind::insufficientData) {
      add({Cause::formulaLacksSamples, Outlook::waiting, std::move(cause),
           fmt::format("Wait for samples, or guard the window with GetSamplePercent. The next "
                       "evaluation is {}.",
                       nextEvaluation())});
    } else {
      add({Cause::formulaFailed, Outlook::stuck, std::move(cause),
           "Correct the formula. The pool keeps its last target until then."});
    }
  }

  [[nodiscard]] bool tasksWait() const {
    const auto backlog = account_.backlogs.find(pool_.id);
    return backlog != account_.backlogs.end() && !backlog->second.waiting.empty();
  }

  /// What the formula will come to, if it is going to ask for no nodes however long the tasks wait.
  [[nodiscard]] std::optional<std::string> hopelessResults() const {
    if (!tasksWait()) return std::nullopt;
    std::string results;
    const auto changesMatters = [&](const autoscale::Evaluation& run) {
      results = run.results;
      return run.error || run.targetDedicated > 0 || run.targetLowPriority > 0;
    };
    if (firstRunThat(account_, pool_, changesMatters)) return std::nullopt;
    return results;
  }

  /// Whether the formula has run since the tasks that now wait came into its samples.
  [[nodiscard]] bool formulaHasSeenTasks() const {
    const AutoScaler& scaler = *pool_.autoScaler;
    if (!tasksWait() || !scaler.lastRun || scaler.firstRun.isSet()) return false;
    const autoscale::SampleHistory& samples = scaler.history;
    const auto seen =
        samples.values(autoscale::Metric::activeTasks, samples.newest(scaler.lastRun->time, 1));
    return !seen.empty() && seen.front() > 0;
  }

  void blameFormula(std::string_view deed, const std::string& results) {
    add({Cause::formulaWantsNoNodes, Outlook::stuck,
         fmt::format("Pool {} has no nodes: its formula {}, with {}", pool_.id, deed,
                     why::asSentence(results)),
         fmt::format("Have the formula follow $PendingTasks, and round up: a target below 1 is "
                     "0. The next evaluation is {}.",
                     nextEvaluation())});
  }

  void examineEmptyPool() {
    if (!pool_.autoScaler) {
      add({Cause::noNodes, Outlook::stuck,
           fmt::format("Pool {} has no nodes, and its target is 0.", pool_.id),
           "Resize it, or enable autoscale."});
    } else if (formulaHasSeenTasks()) {
      blameFormula("asked for none while tasks waited",
                   pool_.autoScaler->lastRun->evaluation.results);
    } else if (const auto results = hopelessResults()) {
      blameFormula("will ask for none when it sees the waiting tasks", *results);
    } else {
      add({Cause::awaitingEvaluation, Outlook::waiting,
           fmt::format("Pool {} has no nodes, and its formula has seen no waiting task.", pool_.id),
           fmt::format("Wait: the next evaluation is {}.", nextEvaluation())});
    }
  }

  void examineSize() {
    if (pool_.allocation != AllocationState::steady) {
      add({Cause::poolResizing, Outlook::waiting,
           fmt::format("Pool {} is {}, and has {}.", pool_.id, nameOf(pool_.allocation),
                       progress()),
           pool_.allocating.isSet()
               ? fmt::format("Wait: that ends {}.", dueIn(account_, pool_.allocating.due()))
               : "Wait for the nodes that are leaving."});
    }
    if (!found_.empty()) return;
    if (pool_.nodes.empty()) {
      examineEmptyPool();
      return;
    }
    add({Cause::poolReady, Outlook::fine,
         fmt::format("Pool {} has {}, with {} of {} in use.", pool_.id,
                     counted(std::ssize(pool_.nodes), "node"), pool_.usedSlots,
                     counted(std::ssize(pool_.nodes) * pool_.configuration.slotsPerNode, "slot"))});
  }

  const Account& account_;
  const Pool& pool_;
  Explanations found_;
};

}  // namespace

Explanations explain(const Account& account, const Pool& pool) {
  return PoolExaminer(account, pool).examine();
}

}  // namespace batchite::scheduler
