#include "api/partitions/time_limit.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "base/text.hpp"

namespace batchite::api {

constexpr std::int64_t secondsInDay = 86'400;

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
  if (std::chrono::seconds(total) > longestSlurmSpan) return std::nullopt;
  return static_cast<int>((total + 59) / 60);
}

std::string formatLongSpan(Duration span) {
  const std::int64_t total =
      std::max<std::int64_t>(std::chrono::floor<std::chrono::seconds>(span).count(), 0);
  return fmt::format("{}{:02}:{:02}:{:02}",
                     total < secondsInDay ? "" : fmt::format("{}-", total / secondsInDay),
                     total / 3600 % 24, total / 60 % 60, total % 60);
}

std::string formatTimeLimit(int minutes, std::string (*formatSpan)(Duration)) {
  return minutes == noTimeLimit ? "UNLIMITED" : formatSpan(std::chrono::minutes(minutes));
}

}  // namespace batchite::api
