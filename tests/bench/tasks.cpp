// What a task costs: real ones against xargs, and many simulated ones against a tenth as many.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchite/catch2_fixture.hpp"

namespace {

using Stopwatch = std::chrono::steady_clock;

double secondsSince(Stopwatch::time_point start) {
  return std::chrono::duration<double>(Stopwatch::now() - start).count();
}

/// From the first add to the last completion.
double runTasks(const std::string& options, int nodes, int tasks, std::chrono::seconds advance) {
  batchite::Fixture batch(options);
  batch.addPool("p", nodes);
  batch.addJob("j", "p");
  const auto start = Stopwatch::now();
  for (int first = 0; first < tasks; first += 100) {
    std::string list;
    for (int id = first; id < first + 100; ++id) {
      list +=
          fmt::format(R"({}{{"id":"t{}","commandLine":"/bin/true"}})", list.empty() ? "" : ",", id);
    }
    batch.emulator.send({"POST", "/jobs/j/addtaskcollection?api-version=2025-06-01",
                         R"({"value":[)" + list + "]}"});
  }
  batch.emulator.advance(advance);
  batch.emulator.waitUntilAtRest(std::chrono::minutes(5));
  const double seconds = secondsSince(start);
  if (batch.get("/jobs/j/taskcounts")["taskCounts"]["succeeded"] != tasks) {
    throw std::runtime_error("some tasks did not succeed");
  }
  return seconds;
}

double runXargs(int tasks) {
  std::array<std::string, 3> words{"sh", "-c",
                                   fmt::format("seq {} | xargs -P2 -n1 /bin/true", tasks)};
  std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  const auto start = Stopwatch::now();
  pid_t shell = 0;
  if (posix_spawnp(&shell, "sh", nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error("sh did not start");
  }
  waitpid(shell, nullptr, 0);
  return secondsSince(start);
}

/// The medians of runs taken in turn.
std::pair<double, double> compare(const std::function<double()>& one,
                                  const std::function<double()>& other) {
  std::array<double, 3> ones{};
  std::array<double, 3> others{};
  for (std::size_t run = 0; run < ones.size(); ++run) {
    ones.at(run) = one();
    others.at(run) = other();
  }
  std::ranges::sort(ones);
  std::ranges::sort(others);
  return {ones[1], others[1]};
}

}  // namespace

int main() try {
  const auto [real, xargs] =
      compare([] { return runTasks("{}", 2, 2000, {}); }, [] { return runXargs(2000); });
  fmt::print("2,000 real tasks on 2 nodes: {:.2f} s, {:.2f} times the rate of xargs -P2 -n1\n",
             real, xargs / real);

  const auto simulate = [](int nodes) {
    return runTasks(R"({"clock": "manual", "tasks": "simulated"})", nodes, nodes * 100,
                    std::chrono::seconds(100));
  };
  const auto [many, few] =
      compare([&] { return simulate(10'000); }, [&] { return simulate(1000); });
  fmt::print(
      "1,000,000 simulated tasks on 10,000 nodes: {:.1f} s, {:.2f} times the cost per task of a "
      "tenth of both\n",
      many, many / few / 10);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
