#include "emulator/simulation/plot.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

namespace batchite::simulation {
namespace {

// The drawing, and the edges of the plot inside it.
constexpr double drawingWidth = 520;
constexpr double drawingHeight = 190;
constexpr double leftEdge = 52;
constexpr double rightEdge = 502;
constexpr double topEdge = 10;
constexpr double bottomEdge = 164;

constexpr int mostCountTicks = 5;
constexpr int mostTimeTicks = 8;

/// 1, 2 or 5 times a power of ten, and at least 1.
double roundStep(double least) {
  for (std::int64_t power = 1;; power *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (const auto step = static_cast<double>(digit * power); step >= least) return step;
    }
  }
}

struct TimeStep {
  double count;
  double unitSeconds;
  char unit;
};

TimeStep timeStep(double leastSeconds) {
  for (const double seconds : {1, 2, 5, 10, 30}) {
    if (seconds >= leastSeconds) return {seconds, 1, 's'};
  }
  for (const double minutes : {1, 2, 5, 10, 15, 30}) {
    if (minutes * 60 >= leastSeconds) return {minutes, 60, 'm'};
  }
  for (const double hours : {1, 2, 3, 6, 12}) {
    if (hours * 3600 >= leastSeconds) return {hours, 3600, 'h'};
  }
  return {roundStep(leastSeconds / 86400), 86400, 'd'};
}

class Axes {
 public:
  explicit Axes(Extent extent)
      : seconds_(std::max(extent.seconds, 1.0)),
        countStep_(roundStep(extent.count / mostCountTicks)),
        countTicks_(std::max(1, static_cast<int>(std::ceil(extent.count / countStep_)))) {}

  [[nodiscard]] double x(double second) const {
    return leftEdge + (rightEdge - leftEdge) * second / seconds_;
  }
  [[nodiscard]] double y(double count) const {
    return bottomEdge - (bottomEdge - topEdge) * count / (countStep_ * countTicks_);
  }

  [[nodiscard]] std::string svg() const {
    std::string svg;
    for (int tick = 0; tick <= countTicks_; ++tick) {
      const double count = tick * countStep_;
      svg += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                         R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
                         leftEdge, y(count), rightEdge, leftEdge - 8, countText(count));
    }
    const TimeStep step = timeStep(seconds_ / mostTimeTicks);
    for (int tick = 0; tick * step.count * step.unitSeconds <= seconds_; ++tick) {
      svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}v5"/>)"
                         R"(<text x="{0:.1f}" y="{2}" text-anchor="middle">{3}{4}</text>)",
                         x(tick * step.count * step.unitSeconds), bottomEdge, bottomEdge + 19,
                         tick * step.count, step.unit);
    }
    return svg;
  }

 private:
  [[nodiscard]] std::string countText(double count) const {
    if (count == 0 || countStep_ < 1e4) return fmt::format("{}", count);
    return countStep_ < 1e6 ? fmt::format("{}k", count / 1e3) : fmt::format("{}M", count / 1e6);
  }

  double seconds_;
  double countStep_;
  int countTicks_;
};

std::string seriesSvg(const Steps& steps, const Series& series, const Axes& axes) {
  double count = steps.front().at(series.column);
  std::string line = fmt::format("M{:.1f} {:.1f}", axes.x(steps.front()[0]), axes.y(count));
  for (const std::vector<double>& row : steps) {
    if (row.at(series.column) == count) continue;
    count = row[series.column];
    line += fmt::format("H{:.1f}V{:.1f}", axes.x(row[0]), axes.y(count));
  }
  line += fmt::format("H{:.1f}", axes.x(steps.back()[0]));
  std::string svg;
  if (series.filled) {
    svg = fmt::format(R"(<path class="area {}" d="{}V{}H{:.1f}Z"/>)", series.style, line,
                      bottomEdge, axes.x(steps.front()[0]));
  }
  return svg + fmt::format(R"(<path class="line {}" d="{}"/>)", series.style, line);
}

std::string legendHtml(const Series& series) {
  const std::string area =
      fmt::format(R"(<path class="area {}" d="M0 2H22V12H0Z"/>)", series.style);
  return fmt::format(R"(<span><svg width="22" height="12" aria-hidden="true">{})"
                     R"(<path class="line {}" d="M0 {}H22"/></svg>{}</span>)",
                     series.filled ? area : "", series.style, series.filled ? 2 : 7, series.label);
}

}  // namespace

std::string plotHtml(std::string_view title, const Steps& steps, const std::vector<Series>& series,
                     Extent extent) {
  const Axes axes(extent);
  std::string legend;
  std::string drawing = axes.svg();
  for (const Series& one : series) {
    legend += legendHtml(one);
    if (!steps.empty()) drawing += seriesSvg(steps, one, axes);
  }
  return fmt::format(
      R"(<figure><figcaption><b>{0}</b>{1}</figcaption>)"
      R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0} over time">{4}</svg></figure>)"
      "\n",
      title, legend, drawingWidth, drawingHeight, drawing);
}

}  // namespace batchite::simulation
