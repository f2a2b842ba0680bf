#include "hpc/syntax/times.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "hpc/syntax/words.hpp"

namespace batchite::hpc {
namespace {

using std::chrono::seconds;

constexpr std::int64_t secondsInDay = 86'400;
/// A century: far from overflowing a `Duration`.
constexpr std::int64_t longestSeconds = 36'500 * secondsInDay;

std::tm localCalendar(Time time) {
  const std::time_t since = std::chrono::floor<seconds>(time).time_since_epoch().count();
  std::tm calendar{};
  localtime_r(&since, &calendar);
  return calendar;
}

std::optional<Time> offsetFrom(Time now, std::string_view offset) {
  if (offset.empty()) return now;
  constexpr auto units = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86'400}, {"weeks", 604'800}});
  const int sign = offset.front() == '-' ? -1 : offset.front() == '+' ? 1 : 0;
  offset.remove_prefix(1);
  const std::size_t digits = std::min(offset.find_first_not_of("0123456789"), offset.size());
  const auto count = parseCount(offset.substr(0, digits));
  for (const auto& [name, length] : units) {
    if (sign != 0 && count && startsWithNoCase(name, offset.substr(digits)) &&
        *count * length <= longestSeconds) {
      return now + seconds(sign * (*count * length));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> parseTimeLimit(std::string_view text) {
  if (text == "-1" || equalNoCase(text, "unlimited") || equalNoCase(text, "infinite")) {
    return noTimeLimit;
  }
  const bool hasDays = text.find('-') != std::string_view::npos;
  const auto days = hasDays ? parseCount(takePart(text, "-")) : 0;
  if (!days || text.empty() || text.ends_with(':')) return std::nullopt;
  const auto colons = std::ranges::count(text, ':');
  if (colons > 2) return std::nullopt;
  std::int64_t total = *days * secondsInDay;
  for (std::int64_t unit = hasDays || colons == 2 ? 3600 : 60; !text.empty(); unit /= 60) {
    const auto count = parseCount(takePart(text, ":"));
    if (!count) return std::nullopt;
    total += *count * unit;
  }
  if (total > longestSeconds) return std::nullopt;
  return static_cast<int>((total + 59) / 60);
}

std::string formatLongSpan(Duration span) {
  const std::int64_t total = std::max<std::int64_t>(std::chrono::floor<seconds>(span).count(), 0);
  return fmt::format("{}{:02}:{:02}:{:02}",
                     total < secondsInDay ? "" : fmt::format("{}-", total / secondsInDay),
                     total / 3600 % 24, total / 60 % 60, total % 60);
}

std::string formatShortSpan(Duration span) {
  std::string text = formatLongSpan(span);
  if (text.starts_with("00:")) text.erase(0, 3);
  if (text.starts_with('0')) text.erase(0, 1);
  return text;
}

std::string formatTimeLimit(int minutes, std::string (*formatSpan)(Duration)) {
  return minutes == noTimeLimit ? "UNLIMITED" : formatSpan(std::chrono::minutes(minutes));
}

std::string formatLocalTime(Time time) {
  const std::tm calendar = localCalendar(time);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &calendar)};
}

std::optional<Time> parseLocalTime(std::string_view text, Time now) {
  if (startsWithNoCase(text, "now")) return offsetFrom(now, text.substr(3));
  const auto asUtc = equalNoCase(text, "today") || equalNoCase(text, "midnight")
                         ? parseTime(formatLocalTime(now).substr(0, 10))
                         : parseTime(text);
  if (!asUtc) return std::nullopt;
  return *asUtc - seconds(localCalendar(*asUtc).tm_gmtoff);
}

}  // namespace batchite::hpc
