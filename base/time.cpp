#include "base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <locale>
#include <sstream>

#include <date/date.h>

#include "base/text.hpp"
#include "base/text_buffer.hpp"

namespace batchite {
namespace {

using namespace std::chrono_literals;

// The limits of .NET's times, and so of Azure's.
constexpr std::chrono::sys_days firstDay = 1y / 1 / 1;
constexpr std::chrono::sys_days lastDay = 9999y / 12 / 31;
constexpr auto maxOffset = 14h;

template <class Value>
std::optional<Value> parseAs(std::string_view text, std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::istringstream input{std::string(text)};
    input.imbue(std::locale::classic());
    Value value{};
    date::from_stream(input, format, value);
    if (!input.fail() && input.peek() == std::char_traits<char>::eof()) return value;
  }
  return std::nullopt;
}

/// `formats` end at the minutes, because the library uses an unset number when its %S fails.
std::optional<Time> parseWithSeconds(std::string_view text,
                                     std::initializer_list<const char*> formats) {
  const std::size_t colon = text.find(':', text.find(':') + 1);
  const auto minute = parseAs<Time>(text.substr(0, colon), formats);
  if (!minute || colon == std::string_view::npos) return minute;

  std::string_view rest = text.substr(colon + 1);
  const auto seconds = parseNumber<unsigned>(takePart(rest, "."));
  if (!seconds || *seconds >= 60 ||
      rest.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  // Java writes nanoseconds; a tick has seven digits.
  std::string ticks(rest);
  ticks.resize(7, '0');
  return *minute + std::chrono::seconds(*seconds) + Duration(std::stoi(ticks));
}

std::optional<Time> ifInRange(std::optional<Time> time) {
  return time && *time >= firstDay && *time < lastDay + 24h ? time : std::nullopt;
}

/// Times are formatted by hand: every answer holds some, and a library takes five times as long.
char* putTwoDigits(char* at, unsigned number) {
  static constexpr auto pairs = [] {
    std::array<char, 200> digits{};
    for (std::size_t pair = 0; pair < 100; ++pair) {
      digits[2 * pair] = static_cast<char>('0' + pair / 10);
      digits[2 * pair + 1] = static_cast<char>('0' + pair % 10);
    }
    return digits;
  }();
  return putText(at, {&pairs[2UL * number], 2});
}

char* putFourDigits(char* at, unsigned number) {
  return putTwoDigits(putTwoDigits(at, number / 100), number % 100);
}

/// Writes a decimal point and seven digits.
char* putTicks(char* at, unsigned ticks) {
  char* end = putFourDigits(putFourDigits(at, ticks / 10'000), ticks % 10'000);
  *at = '.';
  return end;
}

char* putFraction(char* at, unsigned ticks) {
  if (ticks == 0) return at;
  at = putTicks(at, ticks);
  while (at[-1] == '0') --at;
  return at;
}

/// A length of time that is not negative, taken apart.
struct TimeParts {
  explicit TimeParts(Duration duration) {
    const auto all = static_cast<std::uint64_t>(duration.count());
    const std::uint64_t whole = all / Duration::period::den;
    const auto ofDay = static_cast<unsigned>(whole % 86'400);
    days = static_cast<unsigned>(whole / 86'400);
    hours = ofDay / 3600;
    minutes = ofDay / 60 % 60;
    seconds = ofDay % 60;
    ticks = static_cast<unsigned>(all % Duration::period::den);
  }
  /// The time since `firstDay`, the earliest day that Azure can write.
  explicit TimeParts(Time time)
      : TimeParts(std::clamp<Time>(time, firstDay, lastDay + 24h - Duration(1)) - firstDay) {}

  [[nodiscard]] std::chrono::sys_days day() const { return firstDay + std::chrono::days(days); }

  /// As `hh:mm:ss`.
  char* putClock(char* at) const {
    at = putText(putTwoDigits(at, hours), ":");
    return putTwoDigits(putText(putTwoDigits(at, minutes), ":"), seconds);
  }

  unsigned days, hours, minutes, seconds, ticks;
};

template <class Value>
std::string spelt(char* (*put)(char*, Value), Value value) {
  std::array<char, maxTimeBytes> text{};
  return {text.data(), put(text.data(), value)};
}

struct DurationUnit {
  char letter;
  bool afterT;
  Duration length;
};

constexpr std::array<DurationUnit, 7> durationUnits{{{'Y', false, 365 * 24h},
                                                     {'M', false, 30 * 24h},
                                                     {'W', false, 7 * 24h},
                                                     {'D', false, 24h},
                                                     {'H', true, 1h},
                                                     {'M', true, 1min},
                                                     {'S', true, 1s}}};

}  // namespace

std::optional<Time> parseTime(std::string_view text) {
  if (text.find('T') == std::string_view::npos) return ifInRange(parseAs<Time>(text, {"%F"}));
  const std::size_t zone = std::min(text.find_first_of("Z+-", text.find('T')), text.size());
  const auto local = parseWithSeconds(text.substr(0, zone), {"%FT%R"});
  if (zone == text.size() || text.substr(zone) == "Z") return ifInRange(local);

  // The offset is read apart, because the library's %z overflows on a broken negative one.
  const auto offset = parseAs<std::chrono::minutes>(text.substr(zone + 1), {"%R", "%H%M", "%H"});
  if (!local || text[zone] == 'Z' || !offset || *offset > maxOffset) return std::nullopt;
  return ifInRange(text[zone] == '+' ? *local - *offset : *local + *offset);
}

std::optional<Time> parseHttpDate(std::string_view text) {
  constexpr std::string_view zone = " GMT";
  const bool wholeSeconds =
      std::ranges::count(text, ':') == 2 && std::ranges::count(text, '.') == 0;
  if (!wholeSeconds || !text.ends_with(zone)) return std::nullopt;
  text.remove_suffix(zone.size());
  return ifInRange(parseWithSeconds(text, {"%a, %d %b %Y %R", "%A, %d-%b-%y %R"}));
}

std::optional<Duration> parseDuration(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  // A bare `P` is zero, as the Python SDKs write it.
  if (!text.starts_with('P') || text.ends_with('T')) return std::nullopt;
  text.remove_prefix(1);

  long double ticks = 0;
  bool afterT = false;
  const auto* unit = durationUnits.begin();
  while (!text.empty()) {
    if (!afterT && text.front() == 'T') {
      afterT = true;
      text.remove_prefix(1);
    }
    const auto digits = text.find_first_not_of("0123456789.");
    if (digits == std::string_view::npos) return std::nullopt;
    const auto count = parseNumber<double>(text.substr(0, digits));
    unit = std::find_if(unit, durationUnits.end(), [&](const DurationUnit& candidate) {
      return candidate.letter == text[digits] && candidate.afterT == afterT;
    });
    if (!count || unit == durationUnits.end()) return std::nullopt;
    ticks += static_cast<long double>(*count) * static_cast<long double>(unit->length.count());
    ++unit;
    text.remove_prefix(digits + 1);
  }
  // Clients send "no limit" back rounded, either way, to what their own type can hold.
  const bool endless = ticks >= static_cast<long double>((forever - 1s).count());
  const Duration length = endless ? forever : Duration(std::llround(ticks));
  return negative ? -length : length;
}

char* putTime(char* at, Time time) {
  const TimeParts parts(time);
  const std::chrono::year_month_day date(parts.day());
  at = putText(putFourDigits(at, static_cast<int>(date.year())), "-");
  at = putText(putTwoDigits(at, static_cast<unsigned>(date.month())), "-");
  at = putText(putTwoDigits(at, static_cast<unsigned>(date.day())), "T");
  return putText(putFraction(parts.putClock(at), parts.ticks), "Z");
}

char* putHttpDate(char* at, Time time) {
  // Spelt out because strftime follows the host program's locale.
  constexpr std::string_view weekdays = "SunMonTueWedThuFriSat";
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const TimeParts parts(time);
  const std::chrono::year_month_day date(parts.day());
  const std::size_t weekday = std::chrono::weekday(parts.day()).c_encoding();
  const std::size_t month = static_cast<unsigned>(date.month()) - 1;
  at = putText(putText(at, {&weekdays[weekday * 3], 3}), ", ");
  at = putText(putTwoDigits(at, static_cast<unsigned>(date.day())), " ");
  at = putText(putText(at, {&months[month * 3], 3}), " ");
  at = putText(putFourDigits(at, static_cast<int>(date.year())), " ");
  return putText(parts.putClock(at), " GMT");
}

char* putTimeOfDay(char* at, Time time) {
  constexpr std::ptrdiff_t belowMilliseconds = 4;
  const TimeParts parts(time);
  return putTicks(parts.putClock(at), parts.ticks) - belowMilliseconds;
}

char* putDuration(char* at, Duration duration) {
  if (duration == Duration::zero()) return putText(at, "PT0S");
  if (duration < Duration::zero()) {
    return putDuration(putText(at, "-"), -std::max(duration, -forever));
  }
  char* const limit = at + maxTimeBytes - 1;
  const auto putPart = [&](unsigned count, std::string_view unit) {
    if (count != 0) at = putText(std::to_chars(at, limit, count).ptr, unit);
  };
  const TimeParts parts(duration);
  at = putText(at, "P");
  putPart(parts.days, "D");
  if (duration % 24h != Duration::zero()) at = putText(at, "T");
  putPart(parts.hours, "H");
  putPart(parts.minutes, "M");
  if (parts.seconds == 0 && parts.ticks == 0) return at;
  return putText(putFraction(std::to_chars(at, limit, parts.seconds).ptr, parts.ticks), "S");
}

std::string formatTime(Time time) {
  return spelt(putTime, time);
}

std::string formatHttpDate(Time time) {
  return spelt(putHttpDate, time);
}

std::string formatDuration(Duration duration) {
  return spelt(putDuration, duration);
}

}  // namespace batchite
