#include "emulator/cli/status.hpp"

#include <algorithm>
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
#include "base/printable.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/launch.hpp"
#include "emulator/cli/quota.hpp"

namespace batchite::cli {
namespace {

using StatusRow = std::vector<std::string>;

constexpr auto statusInterval = std::chrono::milliseconds(500);

std::string alignedRows(const std::vector<StatusRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const StatusRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], printable(row[column]).size());
    }
  }
  std::string text;
  for (const StatusRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("{:{}}  ", printable(row[column]), widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string troubleOf(const nlohmann::json& record) {
  const nlohmann::json& why = record.at("why");
  return why.at("outlook") == "fine" ? "" : why.value("code", "");
}

StatusRow poolRow(const nlohmann::json& pool) {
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

StatusRow jobRow(const nlohmann::json& job) {
  const auto tasks = [&](const char* progress) { return job.at("tasks").at(progress).dump(); };
  return {job.at("id"),     job.at("state"),    job.at("pool"),  tasks("waiting"), tasks("blocked"),
          tasks("running"), tasks("succeeded"), tasks("failed"), troubleOf(job)};
}

std::string statusSection(const nlohmann::json& page, std::string_view plural, StatusRow heading,
                          StatusRow (*rowOf)(const nlohmann::json&)) {
  if (page.at("value").empty()) return fmt::format("No {}.\n", plural);
  std::vector<StatusRow> rows{std::move(heading)};
  for (const nlohmann::json& record : page.at("value")) rows.push_back(rowOf(record));
  const std::size_t rest = page.at("total").get<std::size_t>() - page.at("value").size();
  return alignedRows(rows) + (rest > 0 ? fmt::format("and {} more\n", rest) : "");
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

int printStatus(const StatusArguments& arguments) {
  const bool redraws = arguments.watch && !arguments.json && isatty(STDOUT_FILENO) == 1;
  for (nlohmann::json shown;; std::this_thread::sleep_for(statusInterval)) {
    nlohmann::json status =
        callControl(arguments.port, "GET", arguments.json ? "status?top=1000" : "status");
    std::string text =
        arguments.json ? status.dump(-1, ' ', /*ensure_ascii=*/true) + '\n' : statusText(status);
    // Time's passing is no news, and an explanation's wording holds times.
    status.erase("now");
    for (const char* kind : {"pools", "jobs"}) {
      for (nlohmann::json& record : status.at(kind).at("value")) record.at("why").erase("cure");
    }
    if (redraws) {
      printNow("\x1b[H\x1b[J" + text);
    } else if (status != shown) {
      printNow(shown.is_null() || arguments.json ? text : '\n' + text);
    }
    if (!arguments.watch) return 0;
    shown = std::move(status);
  }
}

int printDashboardLink(std::optional<int> port) {
  const nlohmann::json emulator = findEmulator(port);
  printNow(api::dashboardLink(emulator.at("endpoint"), emulator.at("key")) + '\n');
  return 0;
}

}  // namespace batchite::cli
