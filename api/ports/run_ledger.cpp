#include "api/ports/run_ledger.hpp"

#include <algorithm>
#include <memory>
#include <variant>

#include <fmt/format.h>

#include "scheduler/faults/faults.hpp"

namespace batchite::api {
namespace {

/// Every account starts with the options' faults, as its first ones, and again after each reset.
bool isConfiguredFault(const scheduler::Account& account, int id) {
  return std::cmp_less_equal(id, account.settings.faults.size());
}

}  // namespace

void RunLedger::noteChange(const std::string& name, const scheduler::Account& account,
                           const scheduler::Change& change) {
  using scheduler::RecordKind;
  if (change.kind == RecordKind::fault && change.event == "struck") {
    const int id = std::stoi(change.id);
    if (isConfiguredFault(account, id)) struckConfiguredFaults_.insert(id);
  }
  if (change.kind != RecordKind::task || change.detail.empty()) return;
  const auto subject = [&] { return fmt::format("task {}/{}", change.owner, change.id); };
  if (change.event == "completed" && !change.detail.starts_with("success")) {
    addFailure({name, subject(), change.detail});
  } else if (change.detail == "reactivated") {
    const auto named = std::ranges::find_if(failures_, [&, task = subject()](const Failure& it) {
      return it.account == name && it.subject == task;
    });
    if (named != failures_.end()) failures_.erase(named);
    failureCount_ = std::max(failureCount_ - 1, std::ssize(failures_));
  }
}

void RunLedger::noteDiagnostic(const std::string& name, const scheduler::DiagnosticEvent& event) {
  // The same start task fails on one node after another, and the same resize again and again.
  const auto addOnce = [&](Failure failure) {
    if (std::ranges::find(failures_, failure) == failures_.end()) addFailure(std::move(failure));
  };
  if (event.kind == scheduler::DiagnosticKind::poolResizeComplete) {
    const auto& pool = *std::get<std::shared_ptr<const scheduler::PoolFacts>>(event.facts);
    if (pool.resizeError) addOnce({name, "the resize of pool " + pool.id, pool.resizeError->code});
  } else if (event.kind == scheduler::DiagnosticKind::specialTask) {
    const auto& task = std::get<scheduler::TaskFacts>(event.facts);
    const auto& failure = task.execution.failure;
    // `TaskEnded` only means that its node or job was taken away, so it is no failure to report.
    if (!failure || failure->code == "TaskEnded") return;
    const std::string owner =
        task.jobId.empty() ? "pool " + task.disk->poolId : "job " + task.jobId;
    const auto kind = scheduler::runKindNames.at(static_cast<std::size_t>(task.kind));
    addOnce({name, fmt::format("the {} task of {}", kind, owner), failure->code});
  }
}

void RunLedger::addFailure(Failure failure) {
  ++failureCount_;
  if (failures_.size() < maxNamedFailures) failures_.push_back(std::move(failure));
}

void RunLedger::noteEndOf(const std::string& name, const scheduler::Account& account) {
  for (const auto& [id, fault] : account.faults) {
    if (fault.strikes == 0 && !isConfiguredFault(account, id)) {
      notices.post({scheduler::neverStruck(fault), name, account.now()});
    }
  }
}

void RunLedger::noteNewState() {
  earlierNotices_.postAll(notices);
  notices.clear();
}

NoticeBoard RunLedger::currentNotices(const NamedAccounts& accounts) const {
  NoticeBoard current;
  current.postAll(notices);
  std::set<int> settled = struckConfiguredFaults_;
  for (const auto& [name, account] : accounts) {
    for (const auto& [id, fault] : account->faults) {
      if (fault.strikes > 0 || (isConfiguredFault(*account, id) && !settled.insert(id).second)) {
        continue;
      }
      current.post({scheduler::neverStruck(fault), name, account->now()});
    }
  }
  return current;
}

NoticeBoard RunLedger::noticesOfRun(const NamedAccounts& accounts) const {
  NoticeBoard all;
  all.postAll(earlierNotices_, policy.allowedCodes);
  all.postAll(currentNotices(accounts), policy.allowedCodes);
  return all;
}

}  // namespace batchite::api
