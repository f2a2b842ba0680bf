#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <unistd.h>

#include "batchite/catch2_fixture.hpp"
#include "fixtures/catch2.hpp"

namespace {

using namespace std::chrono_literals;
using nlohmann::json;

struct ManualFixture : batchite::Fixture {
  ManualFixture()
      : Fixture(R"({"clock": "manual", "tasks": "simulated", "startTime": "2030-01-01T00:00:00Z",
                    "seed": 7, "rules": [{"match": {"task": "slow"}, "duration": "PT4M"}]})") {}
};

std::ptrdiff_t entriesIn(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// Its id on this machine, which is not the one that a machine node gives it; 0 if there is none.
int processThatSleeps(const std::string& seconds) {
  const std::string wanted = std::string("sleep") + '\0' + seconds + '\0';
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string words;
    std::getline(std::ifstream(entry.path() / "cmdline"), words);
    if (words == wanted) return std::stoi(entry.path().filename());
  }
  return 0;
}

/// Runs a small job, and returns all that it left to be read.
std::string historyOf(batchite::Fixture& batch) {
  batch.addPool("p", 3);
  batch.addJob("j", "p");
  for (const char* id : {"a", "slow", "b", "c"}) batch.addTask("j", id, "work");
  batch.emulator.advance(1h);
  const batchite::Headers host{{"Host", "localhost"}};
  return batch.emulator.send({"GET", "/jobs/j/tasks?api-version=2025-06-01", "", host}).body;
}

}  // namespace

TEST_CASE("A strict fixture fails its test on a notice") {
  const auto orderFault = [](std::string_view options) {
    batchite::Fixture fixture(options);
    fixture.emulator.addFault(R"({"kind": "preempt"})");
    CHECK(fixture.emulator.notices().at(0).code == "FaultNeverStruck");
  };
  CHECK_THROWS_AS(orderFault(R"({"strict": true})"), std::runtime_error);
  CHECK_NOTHROW(orderFault(R"({"strict": true, "allowNotice": ["FaultNeverStruck"]})"));
  CHECK_NOTHROW(orderFault("{}"));
}

TEST_CASE_METHOD(batchite::Fixture, "a real command runs, and its output is read", "[isolated]") {
  addPool("p", 1);
  addJob("j", "p");
  addTask("j", "t", R"(sh -c 'echo $AZ_BATCH_POOL_ID/$AZ_BATCH_TASK_ID $AZ_BATCH_ACCOUNT_URL')");
  emulator.waitUntilAtRest();

  CHECK(task("j", "t")["executionInfo"]["exitCode"] == 0);
  CHECK(taskFile("j", "t") == "p/t " + emulator.environment().at("AZURE_BATCH_ENDPOINT") + "/\n");
  CHECK(call("HEAD", "/jobs/j/tasks/t/files/stderr.txt").header("content-length") == "0");
}

TEST_CASE_METHOD(batchite::Fixture, "the fixture throws Azure's refusal") {
  CHECK(call("GET", "/pools/none").status == 404);
  CHECK_THROWS_WITH(addTask("none", "t", "true"),
                    Catch::Matchers::Predicate<std::string>([](const std::string& message) {
                      return message.find("JobNotFound") != std::string::npos;
                    }));
}

TEST_CASE_METHOD(ManualFixture, "advancing returns once all that fell due has happened") {
  addPool("p", 1);
  addJob("j", "p");
  addTask("j", "slow", "work");
  const auto start = emulator.now();

  emulator.advance(239s);
  CHECK(task("j", "slow")["state"] == "running");
  emulator.advance(1s);
  CHECK(task("j", "slow")["executionInfo"]["endTime"] == "2030-01-01T00:04:00Z");
  CHECK(emulator.now() - start == 4min);
  CHECK_THROWS_AS(emulator.advance(-1s), std::invalid_argument);
}

TEST_CASE_METHOD(ManualFixture, "a long advance is complete, though it is done in slices") {
  addPool("p", 1);
  addJob("j", "p");
  for (int batch = 0; batch < 30; ++batch) {
    json tasks = json::array();
    for (int index = 0; index < 100; ++index) {
      tasks.push_back({{"id", std::to_string(batch * 100 + index)}, {"commandLine", "work"}});
    }
    post("/jobs/j/addtaskcollection", {{"value", tasks}});
  }
  emulator.advance(2999s);
  CHECK(get("/jobs/j/taskcounts")["taskCounts"]["succeeded"] == 2999);
}

TEST_CASE_METHOD(ManualFixture, "reset goes back to the start, and the same steps repeat exactly") {
  const std::string first = historyOf(*this);
  emulator.setRules(R"([{"exitCode": 1}])");
  emulator.addFault(R"({"kind": "failAllocation"})");
  emulator.reset();

  CHECK(get("/pools")["value"].empty());
  CHECK(historyOf(*this) == first);
  ManualFixture other;
  CHECK(historyOf(other) == first);
}

TEST_CASE_METHOD(ManualFixture, "faults can be removed, singly or all at once") {
  const auto status = [&] { return emulator.send({"GET", "/jobs?api-version=2025-06-01"}).status; };
  const int first = emulator.addFault(R"({"kind": "error", "status": 429, "count": 9})");
  emulator.addFault(R"({"kind": "error", "status": 503, "count": 9})");
  CHECK(status() == 429);
  emulator.removeFault(first);
  CHECK(status() == 503);
  CHECK_THROWS_AS(emulator.removeFault(first), std::runtime_error);
  emulator.clearFaults();
  CHECK(status() == 200);
}

TEST_CASE_METHOD(ManualFixture, "ETags rise while the clock stands still") {
  addJob("j", "p");
  const std::string before = get("/jobs/j")["eTag"];
  const std::string after = call("PATCH", "/jobs/j", {{"priority", 1}}).header("ETag");
  CHECK(after > before);
}

TEST_CASE_METHOD(ManualFixture, "bad rules, bad faults and a wait that times out say why") {
  CHECK_THROWS_AS(emulator.setRules(R"([{"exitCod": 1}])"), std::invalid_argument);
  CHECK_THROWS_AS(emulator.addFault(R"({"kind": "meteor"})"), std::invalid_argument);
  addJob("j", "missing");
  addTask("j", "t", "work");
  CHECK_THROWS_WITH(
      emulator.waitUntilAtRest(0s),
      "WaitTimedOut; Reason: job j has 0 tasks running and 1 waiting for pool missing. "
      "[PoolNotFound] Job j names pool missing, which does not exist. "
      "Create that pool, or move the job to another.");
}

TEST_CASE("a bad option or a port in use throws") {
  CHECK_THROWS_AS(batchite::Emulator(R"({"clock": "sundial"})"), std::invalid_argument);
  const batchite::Emulator first;
  const std::string port = first.endpoint().substr(first.endpoint().rfind(':') + 1);
  CHECK_THROWS_AS(batchite::Emulator(R"({"port": )" + port + "}"), std::runtime_error);
}

TEST_CASE("neither the destructor nor a reset leaves a process, thread, descriptor or file",
          "[isolated]") {
  const bool byReset = GENERATE(false, true);
  const bool onHost = GENERATE(false, true);
  const std::string seconds = "600." + std::to_string(getpid());
  const auto threads = entriesIn("/proc/self/task");
  const auto descriptors = entriesIn("/proc/self/fd");
  int process = 0;
  std::string folder;
  const auto checkTaskIsGone = [&] {
    CHECK(kill(process, 0) == -1);
    // On a machine, that path is the node's own.
    if (onHost) CHECK_FALSE(std::filesystem::exists(folder));
  };
  {
    batchite::Fixture batch(onHost ? R"({"nodes": "host"})" : "{}");
    batch.addPool("p", 1);
    batch.addJob("j", "p");
    batch.addTask("j", "t",
                  "sh -c 'printf %s $AZ_BATCH_NODE_ROOT_DIR; exec sleep " + seconds + "'");
    while (process == 0) process = processThatSleeps(seconds);
    folder = batch.taskFile("j", "t");
    REQUIRE(kill(process, 0) == 0);
    if (byReset) {
      batch.emulator.reset();
      checkTaskIsGone();
    }
  }
  checkTaskIsGone();
  CHECK(entriesIn("/proc/self/fd") == descriptors);
  // A thread that has been joined can stay listed for a moment.
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (entriesIn("/proc/self/task") > threads && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
  CHECK(entriesIn("/proc/self/task") <= threads);
}
