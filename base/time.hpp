#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace batchite {

/// Azure counts time in ticks of 100 ns.
using Duration = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
using Time = std::chrono::sys_time<Duration>;

/// Azure's "no limit", written `P10675199DT2H48M5.4775807S`.
inline constexpr Duration forever = Duration::max();
inline constexpr Time never = Time::max();

/// `time + wait` for a wait that is not negative; `never` where that would overflow.
constexpr Time after(Time time, Duration wait) {
  const Duration since = time.time_since_epoch();
  return wait == forever || (since > Duration::zero() && wait > forever - since) ? never
                                                                                 : time + wait;
}

/// ISO 8601, from a bare date to seconds with any fraction. With no zone it is UTC.
std::optional<Time> parseTime(std::string_view text);
/// RFC 1123 or RFC 850, in English whatever the locale.
std::optional<Time> parseHttpDate(std::string_view text);
/// ISO 8601 as Azure reads it: a year is 365 days, a month 30, and too long is `forever`.
std::optional<Duration> parseDuration(std::string_view text);

/// `2020-03-21T02:12:24.3242Z`: trailing zeros of the fraction are dropped.
std::string formatTime(Time time);
std::string formatHttpDate(Time time);
/// Days, hours, minutes and seconds, with zero parts left out.
std::string formatDuration(Duration duration);

// The same with no allocation. Each needs `maxTimeBytes` of room at `at`, and returns its end.
inline constexpr std::size_t maxTimeBytes = 32;
char* putTime(char* at, Time time);
char* putHttpDate(char* at, Time time);
char* putDuration(char* at, Duration duration);
/// `02:12:24.324`
char* putTimeOfDay(char* at, Time time);

}  // namespace batchite
