#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::simulation {

/// Rows of a second and the counts that held from then until the next row.
using Steps = std::vector<std::vector<double>>;

struct Series {
  std::size_t column;
  std::string_view style;  ///< A class of the page's style sheet.
  std::string_view label;
  bool filled = true;
};

/// Plots that are to be compared are given the same.
struct Extent {
  double seconds = 0;
  double count = 0;
};

/// A legend and an SVG step plot. `title` is HTML, and the first series is at the back.
std::string plotHtml(std::string_view title, const Steps& steps, const std::vector<Series>& series,
                     Extent extent);

}  // namespace batchite::simulation
