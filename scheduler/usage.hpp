#pragma once

#include <string>
#include <vector>

#include "scheduler/records/node.hpp"
#include "scheduler/time.hpp"

namespace batchite::scheduler {

/// How many cores one pool id has held over time. It outlives the pool, as a bill does.
class UsageHistory {
 public:
  void record(Time time, ByTier<int> cores, const std::string& vmSize);

  [[nodiscard]] ByTier<double> coreHours(Time from, Time to) const;
  [[nodiscard]] const std::string& vmSize() const { return vmSize_; }

 private:
  struct Step {
    Time from;
    ByTier<int> cores;
    ByTier<double> hoursBefore;
  };

  [[nodiscard]] ByTier<double> coreHoursUntil(Time time) const;

  std::vector<Step> steps_;
  std::string vmSize_;
};

}  // namespace batchite::scheduler
