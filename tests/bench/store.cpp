// What durability costs: adding tasks with a data folder, against SQLite inserting the same rows.
// An argument is the number of clients, by default one.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <sqlite3.h>

#include "batchite/catch2_fixture.hpp"

namespace {

namespace fs = std::filesystem;
using Stopwatch = std::chrono::steady_clock;

constexpr int tasksPerCollection = 100;
constexpr int collections = 400;
constexpr int runs = 5;

double rateSince(Stopwatch::time_point start) {
  return collections * tasksPerCollection /
         std::chrono::duration<double>(Stopwatch::now() - start).count();
}

std::string collectionBody(int number) {
  std::string list;
  for (int id = number * tasksPerCollection; id < (number + 1) * tasksPerCollection; ++id) {
    list += fmt::format(R"({}{{"id":"t{:06}","commandLine":"/bin/true"}})", list.empty() ? "" : ",",
                        id);
  }
  return R"({"value":[)" + list + "]}";
}

/// Tasks a second. Each client waits for one answer before it sends its next collection.
double addTasks(const fs::path& folder, int clients) {
  batchite::Fixture batch(nlohmann::json{{"clock", "manual"}, {"data", folder.string()}}.dump());
  batch.addJob("j", "none");
  std::vector<std::string> bodies(collections);
  for (int number = 0; number < collections; ++number) bodies[number] = collectionBody(number);

  const auto start = Stopwatch::now();
  std::vector<std::future<void>> senders(clients);
  for (int client = 0; client < clients; ++client) {
    senders[client] = std::async(std::launch::async, [&, client] {
      for (int number = client; number < collections; number += clients) {
        batch.emulator.send(
            {"POST", "/jobs/j/addtaskcollection?api-version=2025-06-01", bodies[number]});
      }
    });
  }
  for (auto& sender : senders) sender.get();
  const double rate = rateSince(start);
  if (batch.get("/jobs/j/taskcounts")["taskCounts"]["active"] != collections * tasksPerCollection) {
    throw std::runtime_error("some tasks were not added");
  }
  return rate;
}

/// Rows a second: those of the folder's tasks, put back with the same settings, and one commit for
/// each collection.
double insertTheSameRows(const fs::path& folder) {
  sqlite3* opened = nullptr;
  sqlite3_open((folder / "state.db").c_str(), &opened);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
  const auto expect = [&](int result, int wanted) {
    if (result != wanted) throw std::runtime_error(sqlite3_errmsg(opened));
  };
  using Row = std::array<std::string, 6>;
  std::vector<Row> rows;
  const auto execute = [&](const char* sql) {
    const auto keep = [](void* into, int count, char** columns, char**) {
      if (std::cmp_equal(count, std::tuple_size_v<Row>)) {
        std::copy_n(columns, count, static_cast<std::vector<Row>*>(into)->emplace_back().begin());
      }
      return 0;
    };
    expect(sqlite3_exec(opened, sql, keep, &rows, nullptr), SQLITE_OK);
  };
  execute(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;"
      "SELECT * FROM records WHERE kind = 'task'; DELETE FROM records WHERE kind = 'task';"
      "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");

  sqlite3_stmt* insert = nullptr;
  expect(sqlite3_prepare_v2(opened, "INSERT INTO records VALUES(?, ?, ?, ?, ?, ?)", -1, &insert,
                            nullptr),
         SQLITE_OK);
  const auto start = Stopwatch::now();
  for (int number = 0; number < collections; ++number) {
    execute("BEGIN");
    for (int index = 0; index < tasksPerCollection; ++index) {
      int place = 0;
      for (const std::string& value : rows.at((number * tasksPerCollection) + index)) {
        sqlite3_bind_text(insert, ++place, value.data(), static_cast<int>(value.size()),
                          SQLITE_STATIC);
      }
      expect(sqlite3_step(insert), SQLITE_DONE);
      sqlite3_reset(insert);
    }
    execute("COMMIT");
  }
  const double rate = rateSince(start);
  sqlite3_finalize(insert);
  return rate;
}

double median(std::array<double, runs> values) {
  std::ranges::sort(values);
  return values[runs / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  const int clients = argc > 1 ? std::stoi(argv[1]) : 1;
  std::string folder = fs::temp_directory_path() / "batchite-bench-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  std::array<double, runs> ours{};
  std::array<double, runs> theirs{};
  for (int run = 0; run < runs; ++run) {
    ours.at(run) = addTasks(folder, clients);
    theirs.at(run) = insertTheSameRows(folder);
    fs::remove_all(folder);
  }
  fmt::print(
      "Add-collection with --data, {} at a time: {:.0f} tasks/s, {:.2f} times the rate of SQLite "
      "inserting the same rows ({:.0f}/s)\n",
      clients, median(ours), median(ours) / median(theirs), median(theirs));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
