#pragma once

#include "base/time.hpp"
#include "scheduler/pools/vm_sizes.hpp"
#include "scheduler/records/node.hpp"
#include "scheduler/records/series.hpp"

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

  auto& series() { return steps_; }
  [[nodiscard]] const auto& series() const { return steps_; }
  /// Without the series.
  void members(auto& archive) {
    steps_.loadWhole(archive, "steps");
    archive("size", size_);
  }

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

  Series<Step> steps_;
  VmSize size_;
};

}  // namespace batchite::scheduler
