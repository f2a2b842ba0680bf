#include "emulator/simulation/page.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/simulation/plot.hpp"
#include "emulator/simulation/table.hpp"

namespace batchite::simulation {
namespace {

using nlohmann::json;

/// The columns of a result's timeline.
enum Column : std::uint8_t { second, pendingTasks, runningTasks, targetNodes, nodes, usableNodes };

constexpr std::string_view pageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fbfbfa; --card: #fff; --ink: #1b1f24; --soft: #59636e;
  --rule: #dfe3e8; --tasks: #1f66c1; --nodes: #0b7f6b; --warn: #9a4a00 }
@media (prefers-color-scheme: dark) {
  :root { --page: #101318; --card: #181c23; --ink: #e7ebf0; --soft: #9aa5b1;
    --rule: #2d343e; --tasks: #6fb0ff; --nodes: #45c9ae; --warn: #f2b263 } }
body { max-width: 1140px; margin: 0 auto; padding: 36px 20px 56px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word }
h1 { margin: 0; font-size: 28px; line-height: 1.25 }
h2 { margin: 36px 0 10px; font-size: 19px }
h3 { margin: 0; font-size: 16px }
p, ul { margin: 4px 0 12px }
ul { padding-left: 20px }
dl { display: flex; flex-wrap: wrap; gap: 6px 32px; margin: 16px 0 20px }
dd { margin: 0 }
dt, small, summary, figcaption { color: var(--soft); font-size: 13px; font-weight: 400 }
.soft, .settings { color: var(--soft) }
.card { margin: 12px 0; padding: 14px 18px; overflow-x: auto; background: var(--card);
  border: 1px solid var(--rule); border-radius: 8px }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 4px 0 4px 16px; text-align: right; vertical-align: top }
td { white-space: nowrap }
th:first-child { padding-left: 0; text-align: left; font-weight: inherit; white-space: nowrap }
thead th { vertical-align: bottom; padding-bottom: 8px }
tbody { border-top: 1px solid var(--rule) }
tbody tr:first-child > * { padding-top: 10px }
tbody tr:last-child > * { padding-bottom: 10px }
.settings { font-size: 13px }
.ranked { font-weight: 600 }
.bar { height: 5px; min-width: 2px; margin: 2px 0 4px auto; border-radius: 2px; background: var(--tasks) }
.problems { list-style: none; padding: 2px 0 2px 14px; border-left: 3px solid var(--warn) }
.problems b { color: var(--warn) }
.plots { display: grid; gap: 4px 24px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr)) }
figure { margin: 8px 0 0 }
figure > svg { display: block; width: 100% }
figcaption { display: flex; flex-wrap: wrap; gap: 0 16px }
figcaption b { color: var(--ink); font-weight: 600 }
figcaption svg { margin-right: 6px; vertical-align: -1px }
pre { margin: 6px 0; font-size: 13px; white-space: pre-wrap }
text { fill: var(--soft); font-size: 12px }
.grid { stroke: var(--rule) }
.pending, .running { color: var(--tasks) }
.allocated, .usable { color: var(--nodes) }
.area { fill: currentColor; fill-opacity: .12 }
.area.running, .area.usable { fill-opacity: .42 }
.line { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round }
.line.running, .line.usable { stroke: none }
.line.target { color: var(--ink); stroke-width: 1.1; stroke-dasharray: 5 4 }
@media print { .card { break-inside: avoid } }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    switch (letter) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '"': html += "&quot;"; break;
      default: html += letter;
    }
  }
  return html;
}

std::string escapedAt(const json& object, const char* key) {
  return escaped(object.at(key).get<std::string>());
}

std::string headerHtml(const json& record) {
  const bool simulated = record.at("source") == "simulation";
  std::string html = fmt::format(
      "<title>{0}</title>\n<h1>{0}</h1>\n<p class=\"soft\">{1}, from {2}, with seed {3}.</p>\n<dl>",
      escaped(record.value("title", simulated ? "Pool variants" : "Pool report")),
      simulated ? "Simulated by batchite on the assumptions below"
                : "Observed in a batchite emulator",
      escapedAt(record, "startTime"), record.at("seed").dump());
  for (const auto& label : record.at("labels").items()) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escaped(label.key()),
                        escaped(label.value().get<std::string>()));
  }
  return html + "</dl>\n";
}

/// The figures that users choose a pool by get bars, and the lowest is marked.
std::string rowHtml(const Table::Row& row) {
  std::vector<double> amounts;
  for (const Table::Cell& cell : row.cells) {
    if (cell.amount) amounts.push_back(*cell.amount);
  }
  std::ranges::sort(amounts);
  const bool differ = !amounts.empty() && amounts.front() < amounts.back();
  std::string html = fmt::format(R"(<tr{}><th scope="row">{}</th>)",
                                 amounts.empty() ? "" : R"( class="ranked")", escaped(row.label));
  for (const Table::Cell& cell : row.cells) {
    html += "<td>";
    if (differ && cell.amount == amounts.front()) html += "<small>best</small> ";
    html += escaped(cell.text);
    if (differ && cell.amount) {
      html += fmt::format(R"(<div class="bar" style="width:{:.0f}px"></div>)",
                          110 * *cell.amount / amounts.back());
    }
    html += "</td>";
  }
  return html + "</tr>\n";
}

std::string tableHtml(const Table& table) {
  std::string html = R"(<div class="card"><table><thead><tr><td></td>)";
  for (const std::string& name : table.names) {
    html += fmt::format(R"(<th scope="col">{}</th>)", escaped(name));
  }
  html += "</tr></thead>\n<tbody class=\"settings\">\n";
  for (const Table::Row& row : table.settings) html += rowHtml(row);
  html += "</tbody><tbody>\n";
  for (const Table::Row& row : table.figures) html += rowHtml(row);
  html += "</tbody></table></div>\n";
  if (table.problems.empty()) return html;
  html += R"(<ul class="problems">)";
  for (const auto& [name, problem] : table.problems) {
    html += fmt::format("<li><b>{}</b>: {}</li>\n", escaped(name), escaped(problem));
  }
  return html + "</ul>\n";
}

double greatestOf(const Steps& steps, Column column) {
  double greatest = 0;
  for (const std::vector<double>& row : steps) greatest = std::max(greatest, row.at(column));
  return greatest;
}

struct Scales {
  double seconds = 0;
  double tasks = 0;
  double nodes = 0;

  bool operator==(const Scales&) const = default;
};

bool stoppedShort(const json& result) {
  return !result.value("stopped", json()).is_null();
}

/// Only finished runs count: one that waited in vain for days would flatten the other plots.
Scales commonScales(const json& results) {
  Scales scales;
  for (const json& result : results) {
    if (stoppedShort(result)) continue;
    const Steps steps = result.at("timeline").at("rows");
    scales.seconds = std::max(scales.seconds, greatestOf(steps, second));
    scales.tasks = std::max(scales.tasks, greatestOf(steps, pendingTasks));
    scales.nodes = std::max(scales.nodes, greatestOf(steps, nodes));
  }
  return scales;
}

/// Plots share their scales, except where that would cut one off or make it too small to read.
Scales scalesFor(const Steps& steps, const Scales& common) {
  const auto choose = [](double own, double shared) {
    return own > shared || (own > 0 && own < shared / 10) ? own : shared;
  };
  return {choose(greatestOf(steps, second), common.seconds),
          choose(greatestOf(steps, pendingTasks), common.tasks),
          choose(std::max(greatestOf(steps, nodes), greatestOf(steps, targetNodes)), common.nodes)};
}

std::string resultHtml(const json& result, const Scales& common, bool alone) {
  const Steps steps = result.at("timeline").at("rows");
  const Scales scales = scalesFor(steps, common);
  std::string html = R"(<section class="card"><h3>)" + escapedAt(result, "name");
  if (stoppedShort(result)) {
    html += fmt::format(" <small>stopped after {}</small>", formatSpan(greatestOf(steps, second)));
  }
  if (scales != common && !alone) html += " <small>(own scale)</small>";
  html += "</h3>\n<div class=\"plots\">\n";
  html +=
      plotHtml("Tasks", steps,
               {{pendingTasks, "pending", "pending"}, {runningTasks, "running", "of them running"}},
               {scales.seconds, scales.tasks});
  html += plotHtml("Nodes", steps,
                   {{nodes, "allocated", "actual"},
                    {usableNodes, "usable", "of them usable"},
                    {targetNodes, "target", "target", false}},
                   {scales.seconds, scales.nodes});
  html += "</div>\n";
  if (const json& pool = result.at("pool"); pool.contains("formula")) {
    html += fmt::format("<details><summary>Formula, every {}</summary><pre>{}</pre></details>\n",
                        escapedAt(pool, "evaluationInterval"), escapedAt(pool, "formula"));
  }
  return html + "</section>\n";
}

std::string listHtml(std::string_view heading, const std::vector<std::string>& items) {
  if (items.empty()) return {};
  std::string html = fmt::format("<h3>{}</h3>\n<ul>\n", heading);
  for (const std::string& item : items) html += fmt::format("<li>{}</li>\n", escaped(item));
  return html + "</ul>\n";
}

}  // namespace

bool isPage(std::string_view start) {
  // Pages that users already have are known by these first lines too, so they must not change.
  return start.starts_with(pageHead.substr(0, pageHead.find("@media")));
}

std::string pageHtml(const json& record) {
  const Table table = tabulate(record);
  std::string html = std::string(pageHead) + headerHtml(record) + tableHtml(table);
  html += "<h2>Over time</h2>\n";
  const Scales scales = commonScales(record.at("results"));
  for (const json& result : record.at("results")) {
    html += resultHtml(result, scales, table.names.size() == 1);
  }
  html += "<h2>Assumptions</h2>\n";
  html += listHtml("Yours", record.at("assumptions").at("byUser"));
  html += listHtml("batchite's", record.at("assumptions").at("byBatchite"));
  html += listHtml("Prices", table.prices);
  if (record.contains("scenario")) {
    html += fmt::format("<details><summary>The scenario</summary><pre>{}</pre></details>\n",
                        escaped(record.at("scenario").dump(2)));
  }
  return html + "</html>\n";
}

}  // namespace batchite::simulation
