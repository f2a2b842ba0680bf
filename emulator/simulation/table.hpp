#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/text.hpp"

namespace batchite::simulation {

/// A record's results side by side, worded once for both the terminal and the page.
struct Table {
  struct Cell {
    std::string text;
    std::optional<double> amount;  ///< Of a figure to choose by, where all tasks succeeded.
  };
  struct Row {
    std::string label;
    std::vector<Cell> cells;
  };

  std::vector<std::string> names;
  std::vector<Row> settings;
  std::vector<Row> figures;
  NameValues problems;  ///< Each under the name of its result.
  std::vector<std::string> prices;
};

Table tabulate(const nlohmann::json& record);

/// The record's title, labels and table, for a terminal.
std::string tableText(const nlohmann::json& record);

/// Its two greatest units, such as `2h 05m`.
std::string formatSpan(double seconds);

}  // namespace batchite::simulation
