#include "scheduler/autoscale/samples.hpp"

#include <algorithm>

namespace batchite::autoscale {

void SampleHistory::add(Time time, const Readings& readings) {
  const auto& runs = runs_.items();
  time += aged_;
  const std::int64_t serial = runs.empty() ? 0 : runs.back().serials.end;
  if (!runs.empty() && runs.back().readings == readings &&
      time - runs.back().start == runs.back().serials.size() * samplePeriod) {
    ++runs_.newest().serials.end;
  } else {
    runs_.add({time, {serial, serial + 1}, readings});
  }
  if (runs.front().serials.end <= serial + 1 - capacity) runs_.dropOldest(1);
}

SampleHistory::Range SampleHistory::visible(Time now) const {
  return {firstTakenAfter(Time::min()), firstTakenAfter(now - samplePeriod)};
}

SampleHistory::Range SampleHistory::newest(Time now, std::int64_t count) const {
  const Range all = visible(now);
  return {all.end - std::min(count, all.size()), all.end};
}

SampleHistory::Range SampleHistory::between(Time now, Time from, Time to) const {
  const Time last = std::min(to, now - samplePeriod);
  const std::int64_t end = firstTakenAfter(last);
  return {std::min(firstTakenAfter(from - (std::min(to, now) - last)), end), end};
}

std::vector<double> SampleHistory::values(Metric metric, Range range) const {
  std::vector<double> result;
  result.reserve(static_cast<std::size_t>(range.size()));
  for (auto run = runOf(range.begin); range.begin < range.end; ++run) {
    const std::int64_t end = std::min(run->serials.end, range.end);
    result.insert(result.end(), static_cast<std::size_t>(end - range.begin), run->readings[metric]);
    range.begin = end;
  }
  return result;
}

Time SampleHistory::timeOf(std::int64_t serial) const {
  const Run& run = *runOf(serial);
  return run.start - aged_ + (serial - run.serials.begin) * samplePeriod;
}

std::int64_t SampleHistory::firstTakenAfter(Time time) const {
  const auto& runs = runs_.items();
  if (runs.empty()) return 0;
  const std::int64_t oldest =
      std::max(runs.front().serials.begin, runs.back().serials.end - capacity);
  time += aged_;
  const auto later = std::ranges::upper_bound(runs, time, {}, &Run::start);
  if (later == runs.begin()) return oldest;
  const Run& run = *std::prev(later);
  return std::max(
      oldest, std::min(run.serials.begin + (time - run.start) / samplePeriod + 1, run.serials.end));
}

std::deque<SampleHistory::Run>::const_iterator SampleHistory::runOf(std::int64_t serial) const {
  return std::ranges::upper_bound(runs_.items(), serial, {},
                                  [](const Run& run) { return run.serials.end; });
}

}  // namespace batchite::autoscale
