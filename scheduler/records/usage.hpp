#pragma once

#include <vector>

#include "base/time.hpp"
#include "scheduler/pools/vm_sizes.hpp"
#include "scheduler/records/node.hpp"

namespace batchite::scheduler {

/// How many machines one pool id has held over time. It outlives the pool, as a bill does.
class UsageHistory {
 public:
  void record(Time time, ByTier<int> nodes, const VmSize& size);

  [[nodiscard]] ByTier<double> coreHours(Time from, Time to) const;
  /// The first time from `from` on at which it held a machine; `never` if there is none.
  [[nodiscard]] Time nextInUse(Time from) const;
  /// The pool's latest size.
  [[nodiscard]] const VmSize& size() const { return size_; }

  void members(auto& archive) { archive("steps", steps_)("size", size_); }

 private:
  struct Step {
    Time from;
    ByTier<int> cores;
    ByTier<double> hoursBefore;

    void members(auto& archive) {
      archive("from", from)("cores", cores)("hoursBefore", hoursBefore);
    }
  };

  [[nodiscard]] ByTier<double> coreHoursUntil(Time time) const;

  std::vector<Step> steps_;
  VmSize size_;
};

}  // namespace batchite::scheduler
