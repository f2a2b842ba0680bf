#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

// Text in columns, for a terminal.

namespace batchite {

using TableRow = std::vector<std::string>;

struct TableStyle {
  std::size_t gap = 2;
  /// Whether the columns after the first, which holds the labels, are aligned to the right.
  bool alignsRight = false;
  /// Whether dashes go under the headings of those columns.
  bool underlines = false;
  std::size_t leastLabelWidth = 0;
  std::size_t leastCellWidth = 0;
  /// Columns that would make the lines longer go into a block further down, with the labels again.
  std::size_t lineWidth = std::numeric_limits<std::size_t>::max();
};

/// The first row holds the headings, and no other is longer. Control characters are escaped.
std::string formatTable(std::vector<TableRow> rows, const TableStyle& style = {});

/// The columns that `text` takes on a terminal, where some characters take two.
std::size_t displayWidth(std::string_view text);

}  // namespace batchite
