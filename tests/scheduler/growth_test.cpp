// Ten times the work costs about ten times the CPU time. Its square would cost a hundred times.

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "scheduler/account_commands.hpp"
#include "scheduler/faults/faults.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/why/explanations.hpp"
#include "tests/scheduler/harness.hpp"

namespace batchite::scheduler::testing {
namespace {

/// An account without the harness's checks, which take time of their own.
struct Site {
  Account account{{.rules = scripts()}, start};

  void run(Duration wait = 0s) {
    const Time until = account.now() + wait;
    while (!runUntil(account, until, 200)) account.outbox = {};
    account.outbox = {};
  }
  Pool& pool(PoolSpec spec, const std::string& id = "p") {
    Pool& added = addPool(account, id, std::move(spec));
    run();
    return added;
  }
  Job& job(JobSpec spec = {}) {
    spec.poolId = "p";
    return addJob(account, "j" + std::to_string(account.jobs.size()), std::move(spec));
  }
  void task(Job& job, const char* command, int slots = 1, int nodes = 1) {
    TaskSpec spec = taskOf(std::to_string(job.tasks.size()), command, {.instances = nodes});
    spec.slots = slots;
    addTask(account, job, std::move(spec));
    run();
  }
  /// Runs that many small tasks of a new job, one after the other.
  void trickle(int count, JobSpec spec = {}) {
    Job& small = job(std::move(spec));
    for (int number = 0; number < count; ++number) task(small, "instant");
    CHECK(small.counts.succeeded == count);
  }
};

/// A busy machine only ever adds to a cost, so a bad result gets two more tries.
void requireProportion(const auto& work, int size = 200) {
  const auto cost = [&](int count) {
    const std::clock_t before = std::clock();
    Site site;
    work(site, count);
    return static_cast<double>(std::clock() - before);
  };
  constexpr double most = 30;
  double ratio = std::numeric_limits<double>::max();
  for (int tries = 0; tries < 3 && ratio >= most; ++tries) ratio = cost(10 * size) / cost(size);
  CHECK(ratio < most);
}

std::vector<int> numbersIn(std::string_view order, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order == "descending") std::ranges::reverse(numbers);
  if (order == "shuffled") std::ranges::shuffle(numbers, std::mt19937(1));
  if (order == "outwards") {
    std::ranges::stable_sort(numbers, {}, [&](int number) { return std::abs(number - count / 2); });
  }
  return numbers;
}

TEST_CASE("Overlapping ranges are met in proportion, in any order", "[growth]") {
  const std::string order = GENERATE("ascending", "descending", "shuffled", "outwards");
  CAPTURE(order);
  requireProportion([&](Site& site, int count) {
    site.pool(poolOf(1));
    Job& job = site.job({.usesDependencies = true});
    for (int number = 0; number < count / 4; ++number) {
      const TaskDetails details{.dependencies = {.ranges = {{number, count - 1 - number}}}};
      addTask(site.account, job, taskOf("r" + std::to_string(number), "instant", details));
    }
    for (const int number : numbersIn(order, count)) {
      addTask(site.account, job, taskOf(std::to_string(number), "instant"));
    }
    site.run();
    CHECK(job.counts.active == 0);
  });
}

TEST_CASE("Jobs that find no room slow no placement", "[growth]") {
  SECTION("too few slots are free") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(2, 4));
      for (int number = 0; number < count; ++number) site.task(site.job(), "long", 3);
      site.trickle(count);
    });
  }
  SECTION("no node has that many slots") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(2, 4));
      Job& varied = site.job();
      for (int number = 0; number < count; ++number) {
        site.task(site.job(), "long", 5 + number);
        site.task(varied, "long", 5 + number);
        site.task(varied, "instant");
      }
    });
  }
  SECTION("the pool has too few nodes") {
    requireProportion([](Site& site, int count) {
      PoolSpec spec = poolOf(2);
      spec.configuration.interNodeCommunication = true;
      site.pool(spec);
      for (int number = 0; number < count; ++number) site.task(site.job(), "long", 1, 3);
      site.trickle(count);
    });
  }
  SECTION("their managers refuse Spot nodes") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(0, 1, count));
      const JobManager manager{.task = taskOf("m"), .allowLowPriorityNode = false};
      for (int number = 0; number < count; ++number) site.job({.manager = manager});
      site.trickle(count);
    });
  }
  SECTION("their preparation has failed") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(2));
      const auto preparation = special({.id = "prepare", .commandLine = "fail"});
      for (int number = 0; number < count; ++number) {
        site.task(site.job({.preparation = preparation}), "long");
      }
      site.run(24h);
      site.trickle(count);
    });
  }
  SECTION("displacing tasks would not make enough") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(count, 3));
      for (const bool yields : {false, true}) {
        Job& job = site.job({.allowPreemption = yields});
        for (int number = 0; number < count; ++number) site.task(job, "long");
      }
      site.task(site.job({.priority = 1}), "long", 3);
      site.trickle(count);
    });
  }
}

TEST_CASE("Nodes that a job cannot use slow none of its placements", "[growth]") {
  requireProportion([](Site& site, int count) {
    PoolSpec spec = poolOf(count);
    spec.configuration.pack = true;
    Pool& pool = site.pool(spec);
    Job& job = site.job({.preparation = special({.id = "prepare", .commandLine = "fail"})});
    site.task(job, "instant");
    site.run(24h);
    CHECK(std::ssize(job.nodes) == std::ssize(pool.nodes));
  });
}

TEST_CASE("A node's past jobs slow none of its reboots", "[growth]") {
  requireProportion([](Site& site, int count) {
    Node& node = firstNode(site.pool(poolOf(1)));
    const auto preparation = special({.id = "prepare", .commandLine = "instant"});
    for (int number = 0; number < count; ++number) {
      site.trickle(1, {.preparation = preparation});
      rebootNode(site.account, node, Deallocation::requeue);
    }
  });
}

TEST_CASE("Waiting jobs are explained in proportion", "[growth]") {
  requireProportion([](Site& site, int count) {
    site.pool(poolOf(count / 2));
    for (int number = 0; number < count; ++number) site.task(site.job(), "long");
    CHECK(explainStuck(site.account).empty());
  });
}

TEST_CASE("A broken node does not make each new task look at all nodes", "[growth]") {
  requireProportion([](Site& site, int count) {
    breakNode(site.account, firstNode(site.pool(poolOf(count))), NodeState::unusable, forever);
    site.account.settings.unobservedDelays = realisticDelays();
    site.pool(poolOf(1), "unobserved");
    Job& job = site.job();
    for (int number = 0; number < 2 * count; ++number) site.task(job, "long");
  });
}

TEST_CASE("A pool is resized by one node at the cost of one", "[growth]") {
  requireProportion([](Site& site, int count) {
    Pool& pool = site.pool(poolOf(0));
    for (int step = 1; step <= 2 * count; ++step) {
      resizePool(site.account, pool, {count - std::abs(count - step), 0}, {});
      site.run();
    }
  });
}

TEST_CASE("Faults cost what they strike", "[growth]") {
  SECTION("at a rate") {
    requireProportion([](Site& site, int count) {
      site.pool(poolOf(0, 1, count));
      const Fault& fault =
          addFault(site.account, {.length = 5h, .ratePerHour = 0.2, .restoreAfter = 1min});
      site.run(5h);
      CHECK(std::abs(fault.strikes - count) < count / 3);
    });
  }
  SECTION("one node each") {
    requireProportion([](Site& site, int count) {
      const Pool& pool = site.pool(poolOf(0, 1, count));
      for (int number = 0; number < count; ++number) {
        removeFault(site.account, addFault(site.account, {.count = 1}));
      }
      CHECK(pool.nodesIn(NodeState::preempted) == count);
    });
  }
  SECTION("a capacity that many pools share") {
    requireProportion([](Site& site, int count) {
      addFault(site.account, {.kind = FaultKind::capacity, .pool = "p*", .cores = count});
      for (int number = 0; number < count; ++number) {
        site.pool(poolOf(1), "p" + std::to_string(number));
      }
      CHECK(site.account.coresInUse.dedicated == count);
    });
  }
}

TEST_CASE("A rule for each task costs no more than one for all", "[growth]") {
  requireProportion([](Site& site, int count) {
    std::vector<Rule> rules;
    rules.reserve(count);
    for (int number = 0; number < count; ++number) {
      rules.push_back({.job = "j0", .task = std::to_string(number), .duration = 0s});
    }
    setRules(site.account, rules);
    site.pool(poolOf(1));
    site.trickle(count);
  });
}

}  // namespace
}  // namespace batchite::scheduler::testing
