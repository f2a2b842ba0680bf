#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <future>
#include <iterator>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <malloc.h>

#include "batchite/catch2_fixture.hpp"
#include "fixtures/catch2.hpp"

namespace {

std::ptrdiff_t countOwn(const char* folder) {
  const std::filesystem::path self = "/proc/self";
  return std::distance(std::filesystem::directory_iterator(self / folder), {});
}

/// A thread that has been joined can stay listed for a moment.
bool threadsFallTo(std::ptrdiff_t count) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (countOwn("task") > count && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
  return countOwn("task") <= count;
}

/// The stack of a thread that was never joined is one of these.
std::ptrdiff_t memoryMappings() {
  std::ifstream maps("/proc/self/maps");
  std::ptrdiff_t count = 0;
  for (std::string line; std::getline(maps, line);) ++count;
  return count;
}

std::ptrdiff_t heapBytesInUse() {
  // glibc counts the small blocks in this thread's cache as in use, so that is filled to the brim.
  for (std::size_t size = 8; size <= 1032; size += 16) {
    const std::vector blocks(32, std::vector<char>(size));
  }
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return static_cast<std::ptrdiff_t>(heap.uordblks + heap.hblkhd);
}

void startEcho(batchite::Fixture& batch, const std::string& word) {
  batch.addPool("p", 1);
  batch.addJob("j", "p");
  batch.addTask("j", "t", "echo " + word);
}

/// Every fiftieth also makes its certificates and runs a real task.
void liveInTurn(int count) {
  for (int index = 0; index < count; ++index) {
    batchite::Fixture batch;
    if (index % 50 != 0) {
      batch.addJob("j", "p");
      continue;
    }
    startEcho(batch, "hello");
    batch.emulator.waitUntilAtRest();
    REQUIRE(batch.taskFile("j", "t") == "hello\n");
  }
}

}  // namespace

TEST_CASE("a thousand emulators in turn leak no descriptor, thread or memory", "[isolated]") {
  liveInTurn(1);  // For what the libraries set up once.
  const auto threads = countOwn("task");
  const auto descriptors = countOwn("fd");
  const auto mappings = memoryMappings();

  constexpr int livesPerRound = 100;
  std::array<std::ptrdiff_t, 10> heapGrowth{};
  for (std::ptrdiff_t& growth : heapGrowth) {
    const auto before = heapBytesInUse();
    liveInTurn(livesPerRound);
    growth = heapBytesInUse() - before;
  }

  CHECK(countOwn("fd") == descriptors);
  CHECK(threadsFallTo(threads));
  CHECK(memoryMappings() - mappings < 500);
  // A new arena shows in one round, and a leak in all. The smallest block is twice this size.
  std::ranges::sort(heapGrowth);
  CHECK(heapGrowth.at(heapGrowth.size() / 2) < livesPerRound * 16);
}

TEST_CASE("fifty emulators at once do not disturb each other", "[isolated]") {
  constexpr int count = 50;
  std::vector<std::future<batchite::Fixture>> starts;
  starts.reserve(count);
  for (int index = 0; index < count; ++index) {
    starts.push_back(std::async(std::launch::async, [index] {
      batchite::Fixture batch(R"({"clock": "manual", "startTime": "2030-01-01T00:00:00Z"})");
      batch.emulator.advance(std::chrono::hours(index));
      startEcho(batch, std::to_string(index));
      batch.emulator.waitUntilAtRest(std::chrono::minutes(2));
      return batch;
    }));
  }
  std::vector<batchite::Fixture> all;
  all.reserve(count);
  std::set<std::string> endpointsAndKeys;
  for (auto& start : starts) {
    const batchite::Emulator& emulator = all.emplace_back(start.get()).emulator;
    endpointsAndKeys.insert({emulator.endpoint(), emulator.key()});
  }
  CHECK(endpointsAndKeys.size() == 2 * count);

  const auto firstTime = all.front().emulator.now();
  for (int index = 0; index < count; ++index) {
    CHECK(all[index].emulator.now() - firstTime == std::chrono::hours(index));
    CHECK(all[index].taskFile("j", "t") == std::to_string(index) + '\n');
    // Neither this nor the end of its predecessor may show in the next.
    all[index].emulator.reset();
    const batchite::Emulator ended = std::move(all[index].emulator);
  }
}
