#pragma once

#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

#include "emulator/simulation/scenario.hpp"
#include "scheduler/account.hpp"

namespace batchite::simulation {

/// Stands in for the nodes' processes: it works out when each one that the scheduler starts would
/// end, and what checkpoints keep of one that is killed.
class Processes {
 public:
  Processes(scheduler::Account& account, const Scenario& scenario, const Variant& variant);

  /// Adds the task to the job. `drawn` must outlive this.
  void submit(scheduler::Job& job, const DrawnTask& drawn);
  /// Does what the scheduler has asked for. Call it before the clock moves on.
  void takeEffects();
  /// Tells the scheduler of the processes that end now.
  void endDue();

  [[nodiscard]] Time nextEnd() const { return ends_.empty() ? never : ends_.begin()->first; }
  [[nodiscard]] std::size_t submitted() const { return work_.size(); }
  [[nodiscard]] double savedSlotHours() const { return savedSlotHours_; }
  /// The most times that one task has been requeued since any task ended or kept a checkpoint.
  [[nodiscard]] int fruitlessAttempts() const { return fruitlessAttempts_; }

 private:
  /// What is left of one task.
  struct Work {
    const DrawnTask* drawn;
    const scheduler::Task* task;
    Duration computing;
    int fruitlessAttempts = 0;
    std::size_t fruitlessSince = 0;  ///< The value of `gains_` that those attempts belong to.
  };
  using Ends = std::multimap<Time, scheduler::RunId>;
  struct Attempt {
    std::optional<std::size_t> work;  ///< None for a start task.
    Time start;
    Ends::iterator end;
  };

  void start(const scheduler::StartProcess& process);
  void kill(scheduler::RunId run);
  void keepCheckpoints(Work& work, Duration ran);
  void noteGain();

  scheduler::Account& account_;
  const Scenario& scenario_;
  const Variant& variant_;
  std::vector<std::shared_ptr<const scheduler::TaskDetails>> details_;  ///< By workload.
  std::vector<Work> work_;
  std::unordered_map<scheduler::RunId, Attempt> attempts_;
  Ends ends_;
  double savedSlotHours_ = 0;
  std::size_t gains_ = 0;
  int fruitlessAttempts_ = 0;
};

}  // namespace batchite::simulation
