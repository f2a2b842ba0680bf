#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler::testing {

/// Random commands of every kind. Ids come from small sets, so that commands collide.
class Workload {
 public:
  explicit Workload(std::uint64_t seed) : random_(seed) {}

  Settings settings();
  /// Gives one command, which may be refused.
  void command(Account& account);

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  bool oneIn(int times) { return below(times) == 0; }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return *std::next(values.begin(), below(static_cast<int>(values.size())));
  }

 private:
  /// Null if there is none.
  template <class Records>
  typename Records::mapped_type* anyOf(Records& records) {
    if (records.empty()) return nullptr;
    return &std::next(records.begin(), below(static_cast<int>(records.size())))->second;
  }

  std::string idOf(const char* prefix, int limit) { return prefix + std::to_string(below(limit)); }
  std::string commandLine();
  std::string formula();
  Deallocation deallocation();
  Constraints constraints();
  std::shared_ptr<const SpecialTask> specialTask(const char* id);
  PoolSpec poolSpec();
  JobSpec jobSpec(bool scheduled);
  TaskSpec taskSpec(const Job& job);
  ScheduleSpec scheduleSpec();
  FaultSpec faultSpec();

  void onPool(Account& account, Pool& pool);
  void onNode(Account& account, Node& node);
  void onJob(Account& account, Job& job);
  void onTask(Account& account, Task& task);
  void onSchedule(Account& account, Schedule& schedule);
  void onCertificate(Account& account);
  void onAccount(Account& account);

  std::mt19937_64 random_;
};

}  // namespace batchite::scheduler::testing
