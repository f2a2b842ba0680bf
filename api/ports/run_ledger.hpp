#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/ports/notice_board.hpp"
#include "api/ports/notice_policy.hpp"
#include "scheduler/account.hpp"

namespace batchite::api {

using NamedAccounts = std::vector<std::pair<std::string, const scheduler::Account*>>;

/// What an emulator reports when it exits. Programs delete their jobs and tests reset the state, so
/// the records alone cannot say what happened.
class RunLedger {
 public:
  static constexpr std::size_t maxNamedFailures = 100;

  struct Failure {
    std::string account;
    std::string subject;  ///< Such as `task JOB/TASK`.
    std::string cause;

    bool operator==(const Failure&) const = default;
  };

  RunLedger(NoticePolicy policy, std::function<void(const PostedNotice&)> onNewNotice)
      : policy(std::move(policy)), notices(std::move(onNewNotice)) {}

  void noteChange(const std::string& name, const scheduler::Account& account,
                  const scheduler::Change& change);
  /// Failures of special tasks and resizes are known only from diagnostic events.
  void noteDiagnostic(const std::string& name, const scheduler::DiagnosticEvent& event);
  /// Call it before the account's records go.
  void noteEndOf(const std::string& name, const scheduler::Account& account);
  /// Call it once the state has been reset or restored. It starts a new list of notices.
  void noteNewState();

  /// Since the last reset, with the faults that have not struck yet.
  [[nodiscard]] NoticeBoard currentNotices(const NamedAccounts& accounts) const;
  /// The same for the whole run, without the allowed ones.
  [[nodiscard]] NoticeBoard noticesOfRun(const NamedAccounts& accounts) const;
  /// The first ones. A task that has been reactivated no longer counts.
  [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }
  [[nodiscard]] std::int64_t failureCount() const { return failureCount_; }

  NoticePolicy policy;
  NoticeBoard notices;

 private:
  void addFailure(Failure failure);

  NoticeBoard earlierNotices_;
  std::set<int> struckConfiguredFaults_;
  std::vector<Failure> failures_;
  std::int64_t failureCount_ = 0;
};

}  // namespace batchite::api
