#include "scheduler/autoscale/value.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

namespace batchite::autoscale {
namespace {

struct ValueFormatter {
  std::string operator()(double number) const {
    // The signs of zero and NaN mean nothing to a reader.
    if (std::isnan(number)) return "nan";
    return fmt::format("{:g}", number == 0 ? 0 : number);
  }

  std::string operator()(const Vector& numbers) const {
    std::string text = "[";
    for (const double number : numbers) {
      if (text.size() > 1) text += ',';
      text += (*this)(number);
    }
    return text + ']';
  }

  std::string operator()(const std::string& text) const { return text; }

  std::string operator()(Time time) const {
    const auto second = std::chrono::floor<std::chrono::seconds>(time);
    std::string text = formatTime(second);
    text.pop_back();
    return fmt::format("{}.{:03}Z", text, (time - second) / std::chrono::milliseconds(1));
  }

  std::string operator()(Duration interval) const { return formatDuration(interval); }
};

}  // namespace

std::string_view typeName(const Value& value) {
  constexpr std::array<std::string_view, std::variant_size_v<Value>> names{
      "double", "doubleVec", "string", "timestamp", "timeinterval"};
  return names.at(value.index());
}

std::string formatValue(const Value& value) {
  return std::visit(ValueFormatter{}, value);
}

double numberOf(const Value& value, std::string_view role, Position at) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  fail(ErrorKind::invalid, at, fmt::format("{} must be a double, not a {}", role, typeName(value)));
}

Time checkedTime(Time time, Position at) {
  constexpr Time first = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);
  constexpr Time end = std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1);
  if (time < first || time >= end) fail(ErrorKind::failed, at, "The timestamp is out of range");
  return time;
}

Duration checkedInterval(long double ticks, Position at) {
  constexpr Duration longest = std::chrono::years(10'000);
  if (std::isnan(ticks) || std::abs(ticks) > static_cast<long double>(longest.count())) {
    fail(ErrorKind::failed, at, "The timeinterval is out of range");
  }
  return Duration(std::llround(ticks));
}

std::optional<double> memberOf(Time time, std::string_view name) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss<Duration> clock(time - day);
  if (name == "year") return static_cast<int>(date.year());
  if (name == "month") return static_cast<unsigned>(date.month());
  if (name == "day") return static_cast<unsigned>(date.day());
  if (name == "weekday") return std::chrono::weekday(day).c_encoding();
  if (name == "hour") return static_cast<double>(clock.hours().count());
  if (name == "minute") return static_cast<double>(clock.minutes().count());
  if (name == "second") return static_cast<double>(clock.seconds().count());
  return std::nullopt;
}

}  // namespace batchite::autoscale
