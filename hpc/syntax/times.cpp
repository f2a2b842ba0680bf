#include "hpc/syntax/times.hpp"

#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <utility>

#include "base/text.hpp"
#include "hpc/syntax/words.hpp"

namespace batchite::hpc {
namespace {

using std::chrono::seconds;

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
  const auto count = parseCount(takeDigits(offset));
  for (const auto& [name, length] : units) {
    if (sign != 0 && count && startsWithNoCase(name, offset) &&
        seconds(*count * length) <= api::longestSlurmSpan) {
      return now + seconds(sign * (*count * length));
    }
  }
  return std::nullopt;
}

}  // namespace

std::string formatShortSpan(Duration span) {
  std::string text = formatLongSpan(span);
  if (text.starts_with("00:")) text.erase(0, 3);
  if (text.starts_with('0')) text.erase(0, 1);
  return text;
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
