#include "emulator/simulation/workload.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "scheduler/account.hpp"

namespace batchite::simulation {
namespace {

using Seconds = std::chrono::duration<double>;

std::mt19937_64 engineFor(std::uint64_t seed, const std::string& stream) {
  std::vector<std::uint64_t> words{seed, seed >> 32U};
  for (const char letter : stream) words.push_back(static_cast<unsigned char>(letter));
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

/// The standard fixes what its engines give, but leaves its distributions to each library.
class Sampler {
 public:
  Sampler(std::uint64_t seed, const std::string& stream) : engine_(engineFor(seed, stream)) {}

  /// In whole milliseconds, so that the last bit of a logarithm hardly ever shows.
  Duration draw(const Distribution& from) {
    if (from.shape == Distribution::Shape::fixed) return from.mean;
    return std::chrono::round<std::chrono::milliseconds>(
        std::clamp<Seconds>(drawUnbounded(from), from.least, from.most));
  }

 private:
  double uniform() { return scheduler::fractionOf(engine_()); }
  double exponential() { return -std::log(1 - uniform()); }

  /// By Box and Muller's method.
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  Seconds drawUnbounded(const Distribution& from) {
    const Seconds mean = from.mean;
    switch (from.shape) {
      case Distribution::Shape::uniform: return from.least + (from.most - from.least) * uniform();
      case Distribution::Shape::normal: return mean + from.deviation * normal();
      case Distribution::Shape::exponential: return mean * exponential();
      default: {
        // The mean and deviation are those of the lengths, not of their logarithms.
        const double spread = from.deviation / mean;
        const double variance = std::log1p(spread * spread);
        return mean * std::exp(std::sqrt(variance) * normal() - variance / 2);
      }
    }
  }

  std::mt19937_64 engine_;
};

std::vector<Duration> drawArrivals(const Workload& workload, Sampler sampler) {
  const Arrivals& arrivals = workload.arrivals;
  const bool poisson = arrivals.ratePerHour > 0;
  Distribution gap{.mean = arrivals.every};
  if (poisson) {
    gap = {.shape = Distribution::Shape::exponential,
           .mean = std::chrono::round<Duration>(Seconds(3600 / arrivals.ratePerHour))};
  }
  std::vector<Duration> offsets = arrivals.offsets;
  for (Duration offset{}; std::ssize(offsets) * arrivals.tasksEach < workload.count;) {
    // Past the horizon one time is as good as another, and the sum must not overflow.
    if ((poisson || !offsets.empty()) && offset <= maxHorizon) offset += sampler.draw(gap);
    offsets.push_back(offset);
  }
  return offsets;
}

}  // namespace

std::vector<DrawnTask> drawTasks(const std::vector<Workload>& workloads, std::uint64_t seed) {
  std::vector<DrawnTask> tasks;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    const Workload& workload = workloads[index];
    const auto offsets = drawArrivals(workload, {seed, workload.name + "/arrivals"});
    Sampler durations(seed, workload.name + "/duration");
    Sampler stagesIn(seed, workload.name + "/stageIn");
    Sampler stagesOut(seed, workload.name + "/stageOut");
    for (int task = 0; task < workload.count; ++task) {
      tasks.push_back(
          {.workload = index,
           .arrival = workload.arrivals.after + offsets[task / workload.arrivals.tasksEach],
           .duration = durations.draw(workload.duration),
           .stageIn = stagesIn.draw(workload.stageIn),
           .stageOut = stagesOut.draw(workload.stageOut)});
    }
  }
  std::ranges::stable_sort(tasks, {}, &DrawnTask::arrival);
  return tasks;
}

}  // namespace batchite::simulation
