#include "base/table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/printable.hpp"

namespace batchite {

std::string formatTable(std::vector<TableRow> rows, const TableStyle& style) {
  std::vector<std::size_t> widths(rows.front().size(), style.leastCellWidth);
  widths.front() = style.leastLabelWidth;
  for (TableRow& row : rows) {
    row.resize(widths.size());
    for (std::size_t column = 0; column < widths.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], displayWidth(row[column]));
    }
  }
  if (style.underlines) {
    TableRow& dashes = *rows.insert(rows.begin() + 1, TableRow(1));
    while (dashes.size() < widths.size()) dashes.emplace_back(widths[dashes.size()], '-');
  }

  std::string text;
  for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
    for (std::size_t width = widths.front(); end < widths.size(); ++end) {
      width += style.gap + widths[end];
      if (width > style.lineWidth && end > first) break;
    }
    if (first > 1) text += '\n';
    for (const TableRow& row : rows) {
      std::string line = fmt::format("{:{}}", row.front(), widths.front());
      for (std::size_t column = first; column < end; ++column) {
        line.append(style.gap, ' ');
        line += style.alignsRight ? fmt::format("{:>{}}", row[column], widths[column])
                                  : fmt::format("{:<{}}", row[column], widths[column]);
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
  }
  return text;
}

std::size_t displayWidth(std::string_view text) {
  // fmt has no call for the width, so it is worked out from how much padding fmt adds.
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace batchite
