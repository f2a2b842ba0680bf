#include <chrono>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "api/dashboard.hpp"
#include "base/table.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/print.hpp"

namespace batchite::cli {
namespace {

constexpr auto statusInterval = std::chrono::milliseconds(500);

std::string quotaTable(const nlohmann::json& quota) {
  std::vector<TableRow> rows{{"", "used", "left", "limit"}};
  const auto add = [&rows](const std::string& label, const nlohmann::json& usage) {
    TableRow& row = rows.emplace_back(1, label);
    for (const char* name : {"used", "left", "limit"}) {
      row.push_back(usage.contains(name) ? usage.at(name).dump() : "-");
    }
  };
  add("dedicated cores", quota.at("dedicatedCores"));
  for (const nlohmann::json& family : quota.at("families"))
    add("  " + family.value("name", ""), family);
  add("low-priority cores", quota.at("lowPriorityCores"));
  add("pools", quota.at("pools"));
  add("active jobs and schedules", quota.at("activeJobs"));
  return formatTable(std::move(rows),
                     {.gap = 1, .alignsRight = true, .leastLabelWidth = 36, .leastCellWidth = 8});
}

std::string troubleOf(const nlohmann::json& record) {
  const nlohmann::json& why = record.at("why");
  return why.at("outlook") == "fine" ? "" : why.value("code", "");
}

TableRow poolRow(const nlohmann::json& pool) {
  const auto nodes = [&](const char* tier) {
    return pool.at("current").at(tier).dump() + '/' + pool.at("target").at(tier).dump();
  };
  std::vector<std::string> states;
  int slots = 0;
  for (const auto& [state, count] : pool.at("nodeStates").items()) {
    states.push_back(count.dump() + ' ' + state);
    slots += count.get<int>() * pool.at("slotsPerNode").get<int>();
  }
  return {pool.at("id"),
          pool.at("state"),
          pool.at("vmSize"),
          nodes("dedicated"),
          nodes("lowPriority"),
          fmt::format("{}/{}", pool.at("usedSlots").dump(), slots),
          states.empty() ? "none" : fmt::format("{}", fmt::join(states, ", ")),
          troubleOf(pool)};
}

TableRow jobRow(const nlohmann::json& job) {
  const auto tasks = [&](const char* progress) { return job.at("tasks").at(progress).dump(); };
  return {job.at("id"),     job.at("state"),    job.at("pool"),  tasks("waiting"), tasks("blocked"),
          tasks("running"), tasks("succeeded"), tasks("failed"), troubleOf(job)};
}

std::string statusSection(const nlohmann::json& page, std::string_view plural, TableRow heading,
                          TableRow (*rowOf)(const nlohmann::json&)) {
  if (page.at("value").empty()) return fmt::format("No {}.\n", plural);
  std::vector<TableRow> rows{std::move(heading)};
  for (const nlohmann::json& record : page.at("value")) rows.push_back(rowOf(record));
  const std::size_t rest = page.at("total").get<std::size_t>() - page.at("value").size();
  return formatTable(std::move(rows)) + (rest > 0 ? fmt::format("and {} more\n", rest) : "");
}

std::string statusText(const nlohmann::json& status) {
  return fmt::format(
      "{}\n\n{}{}\n{}\n{}", status.value("now", ""),
      status.contains("stopped") ? printable(status.value("stopped", "")) + "\n\n" : "",
      statusSection(status.at("pools"), "pools",
                    {"pool", "state", "size", "dedicated", "spot", "slots", "nodes", "why"},
                    poolRow),
      statusSection(
          status.at("jobs"), "jobs",
          {"job", "state", "pool", "waiting", "blocked", "running", "succeeded", "failed", "why"},
          jobRow),
      quotaTable(status.at("quota")));
}

}  // namespace

int printStatus(CommandLine& line) {
  bool watch = false;
  bool printsJson = false;
  ControlClient client(line);
  line.addToggle("-w,--watch", "Go on printing it as it changes", watch);
  line.addToggle("--json", "One line of JSON each time", printsJson);
  line.parse();

  const bool redraws = watch && !printsJson && isatty(STDOUT_FILENO) == 1;
  for (nlohmann::json shown;; std::this_thread::sleep_for(statusInterval)) {
    nlohmann::json status = client.call("GET", printsJson ? "status?top=1000" : "status");
    std::string text =
        printsJson ? status.dump(-1, ' ', /*ensure_ascii=*/true) + '\n' : statusText(status);
    // The time and the explanations' wording, which holds times, do not count as changes.
    status.erase("now");
    for (const char* kind : {"pools", "jobs"}) {
      for (nlohmann::json& record : status.at(kind).at("value")) record.at("why").erase("cure");
    }
    if (redraws) {
      printNow("\x1b[H\x1b[J" + text);
    } else if (status != shown) {
      printNow(shown.is_null() || printsJson ? text : '\n' + text);
    }
    if (!watch) return 0;
    shown = std::move(status);
  }
}

int printQuota(CommandLine& line) {
  bool printsJson = false;
  ControlClient client(line);
  line.addToggle("--json", "One line of JSON", printsJson);
  line.parse();

  const nlohmann::json quota = client.call("GET", "quota");
  printNow(printsJson ? quota.dump() + '\n' : quotaTable(quota));
  return 0;
}

int printDashboardLink(CommandLine& line) {
  ControlClient client(line);
  line.parse();

  const nlohmann::json emulator = client.findEmulator();
  printNow(api::dashboardLink(emulator.at("endpoint"), emulator.at("key")) + '\n');
  return 0;
}

}  // namespace batchite::cli
