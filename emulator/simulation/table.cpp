#include "emulator/simulation/table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "base/table.hpp"

namespace batchite::simulation {
namespace {

using nlohmann::json;
using Cell = Table::Cell;
using Result = const json&;

constexpr const char* noValue = "-";
constexpr std::size_t terminalWidth = 120;

struct RowMaker {
  std::string label;
  std::function<Cell(Result)> cell;
};

/// A row in which no result has a value is left out.
std::vector<Table::Row> makeRows(const json& results, const std::vector<RowMaker>& makers) {
  std::vector<Table::Row> rows;
  for (const RowMaker& maker : makers) {
    Table::Row row{maker.label};
    for (Result result : results) row.cells.push_back(maker.cell(result));
    const auto hasValue = [](const Cell& cell) { return cell.text != noValue; };
    if (std::ranges::any_of(row.cells, hasValue)) rows.push_back(std::move(row));
  }
  return rows;
}

/// The member at a JSON pointer; null if there is none.
json memberAt(Result result, const std::string& pointer) {
  const json::json_pointer place(pointer);
  return result.contains(place) ? result.at(place) : json();
}

std::string formatHours(double hours) {
  return fmt::format("{:.2f}", hours);
}

std::string formatPlain(double number) {
  return fmt::format("{}", number);
}

std::string formatPercent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

RowMaker numberRow(std::string label, const char* pointer, std::string (*format)(double)) {
  return {std::move(label), [=](Result result) -> Cell {
            const json number = memberAt(result, pointer);
            return {number.is_null() ? noValue : format(number)};
          }};
}

RowMaker rowUnlessZero(std::string label, const char* pointer, std::string (*format)(double)) {
  return {std::move(label), [=](Result result) -> Cell {
            const double number = memberAt(result, pointer);
            return {number == 0 ? noValue : format(number)};
          }};
}

Cell nodesCell(Result result) {
  const json& pool = result.at("pool");
  if (pool.contains("formula")) return {"by formula"};
  if (!pool.contains("dedicatedNodes")) return {"deleted"};
  const int dedicated = pool.at("dedicatedNodes");
  const int spot = pool.at("spotNodes");
  if (spot == 0) return {std::to_string(dedicated)};
  return {fmt::format("{}{} Spot", dedicated > 0 ? fmt::format("{} + ", dedicated) : "", spot)};
}

Cell nodesPerTaskCell(Result result) {
  std::set<int> counts;
  for (const int count : memberAt(result, "/assumed/nodesPerTask")) counts.insert(count);
  return {counts.empty() ? noValue : fmt::format("{}", fmt::join(counts, ", "))};
}

std::vector<RowMaker> settingRows(const json& results) {
  std::vector<RowMaker> rows{
      {"VM size",
       [](Result result) -> Cell { return {result.at("pool").value("vmSize", noValue)}; }},
      {"Nodes", nodesCell},
      numberRow("Slots per node", "/pool/slotsPerNode", formatPlain),
      {"Nodes per task", nodesPerTaskCell},
      numberRow("Speed (assumed)", "/assumed/speed", formatPlain),
      numberRow("Efficiency (assumed)", "/assumed/parallelEfficiency", formatPercent)};
  std::set<std::string> labels;
  for (Result result : results) {
    const json own = result.value("labels", json::object());
    for (const auto& label : own.items()) labels.insert(label.key());
  }
  for (const std::string& label : labels) {
    rows.push_back({label, [label](Result result) -> Cell {
                      return {result.at("labels").value(label, noValue)};
                    }});
  }
  return rows;
}

/// A run that left work undone must not look like the quickest or the cheapest.
std::optional<double> ifAllSucceeded(Result result, double amount) {
  const json& tasks = result.at("tasks");
  if (tasks.at("succeeded") == 0 || tasks.at("failed") != 0 || tasks.at("unfinished") != 0)
    return {};
  return amount;
}

Cell elapsedCell(Result result) {
  if (result.at("tasks").at("unfinished") != 0) return {"unfinished"};
  const json& seconds = result.at("elapsedSeconds");
  if (seconds.is_null()) return {noValue};
  return {formatSpan(seconds), ifAllSucceeded(result, seconds)};
}

Cell costCell(Result result) {
  if (result.at("cost").is_null()) return {"unknown"};
  const double cost = result.at("cost");
  const std::string amount = cost > 0 && cost < 0.005 ? "< 0.01" : fmt::format("{:.2f}", cost);
  return {fmt::format("{} {}{}", amount, result.at("currency").get<std::string>(),
                      result.at("tasks").at("unfinished") != 0 ? " so far" : ""),
          ifAllSucceeded(result, cost)};
}

Cell nodeHoursCell(Result result) {
  const json& hours = result.at("nodeHours");
  return {formatHours(hours.at("dedicated").get<double>() + hours.at("spot").get<double>())};
}

std::vector<RowMaker> figureRows() {
  return {{"Elapsed", elapsedCell},
          {"Cost", costCell},
          numberRow("Tasks succeeded", "/tasks/succeeded", formatPlain),
          rowUnlessZero("Tasks failed", "/tasks/failed", formatPlain),
          rowUnlessZero("Tasks unfinished", "/tasks/unfinished", formatPlain),
          numberRow("Queue wait, median", "/queueWaitSeconds/p50", formatSpan),
          numberRow("Queue wait, p90", "/queueWaitSeconds/p90", formatSpan),
          numberRow("Queue wait, p99", "/queueWaitSeconds/p99", formatSpan),
          {"Node-hours", nodeHoursCell},
          rowUnlessZero("Node-hours on Spot", "/nodeHours/spot", formatHours),
          numberRow("Utilisation", "/utilisation", formatPercent),
          numberRow("Requeues", "/requeues", formatPlain),
          numberRow("Node-hours lost", "/lostNodeHours", formatHours)};
}

std::string timesText(int count) {
  return count == 1 ? "" : fmt::format(" {} times", count);
}

void addProblems(Result result, NameValues& problems) {
  const std::string name = result.at("name");
  if (const json reason = memberAt(result, "/stopped"); !reason.is_null()) {
    problems.push_back({name, "stopped because " + reason.get<std::string>()});
  }
  for (const auto& error : result.at("resizeErrors").items()) {
    problems.push_back(
        {name, "a resize failed" + timesText(error.value()) + " with " + error.key()});
  }
  if (const json& errors = result.at("formulaErrors"); !errors.is_null()) {
    problems.push_back({name, fmt::format("the formula failed{}: {}", timesText(errors.at("count")),
                                          errors.at("last").get<std::string>())});
  }
}

void addPrices(Result result, std::set<std::string>& lines) {
  for (const auto& [tier, word] : {std::pair("dedicated", ""), std::pair("spot", " Spot")}) {
    if (result.at("nodeHours").at(tier) == 0) continue;
    const std::string node = result.at("pool").value("vmSize", "") + word;
    const json& price = result.at("prices").at(tier);
    lines.insert(price.is_null() ? node + ": no price is known"
                                 : fmt::format("{}: {} {} an hour ({})", node,
                                               price.at("perNodeHour").get<double>(),
                                               result.at("currency").get<std::string>(),
                                               price.at("source").get<std::string>()));
  }
}

std::string textBlocks(const Table& table) {
  std::vector<TableRow> lines{{""}};
  lines.front().insert(lines.front().end(), table.names.begin(), table.names.end());
  const auto addRows = [&lines](const std::vector<Table::Row>& rows) {
    for (const Table::Row& row : rows) {
      TableRow& line = lines.emplace_back(1, row.label);
      for (const Cell& cell : row.cells) line.push_back(cell.text);
    }
  };
  addRows(table.settings);
  lines.emplace_back();
  addRows(table.figures);
  return formatTable(
      std::move(lines),
      {.gap = 3, .alignsRight = true, .underlines = true, .lineWidth = terminalWidth});
}

}  // namespace

Table tabulate(const json& record) {
  const json& results = record.at("results");
  Table table{.settings = makeRows(results, settingRows(results)),
              .figures = makeRows(results, figureRows())};
  std::set<std::string> prices;
  for (Result result : results) {
    table.names.push_back(result.at("name"));
    addProblems(result, table.problems);
    addPrices(result, prices);
  }
  table.prices.assign(prices.begin(), prices.end());
  return table;
}

std::string tableText(const json& record) {
  const Table table = tabulate(record);
  std::string text;
  const auto addLine = [&text](const std::string& line) { text += printable(line) + '\n'; };
  const auto endParagraph = [&text] {
    if (!text.empty() && !text.ends_with("\n\n")) text += '\n';
  };
  if (record.contains("title")) addLine(record.at("title"));
  for (const auto& label : record.at("labels").items()) {
    addLine(label.key() + ": " + label.value().get<std::string>());
  }
  endParagraph();
  text += textBlocks(table);
  endParagraph();
  for (const auto& [name, problem] : table.problems) addLine(fmt::format("{}: {}", name, problem));
  endParagraph();
  for (const std::string& price : table.prices) addLine(price);
  endParagraph();
  return text;
}

std::string formatSpan(double seconds) {
  if (seconds < 9.95) return fmt::format("{}s", std::round(seconds * 10) / 10);
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  const auto minutes = std::llround(seconds / 60);
  if (minutes < 48 * 60) return fmt::format("{}h {:02}m", minutes / 60, minutes % 60);
  const auto hours = std::llround(seconds / 3600);
  return fmt::format("{}d {:02}h", hours / 24, hours % 24);
}

}  // namespace batchite::simulation
