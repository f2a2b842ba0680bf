#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "scheduler/autoscale/error.hpp"

namespace batchite::autoscale {

using Vector = std::vector<double>;
using Value = std::variant<double, Vector, std::string, Time, Duration>;

/// As Azure's guide names it: `doubleVec`, `timeinterval`.
std::string_view typeName(const Value& value);

/// As in the results string.
std::string formatValue(const Value& value);

/// Fails, saying that `role` must be a double, if it is not.
double numberOf(const Value& value, std::string_view role, Position at);

// Times stay within the years 1 to 9999 and intervals within 10,000 years, so that no sum or
// difference of two overflows. These fail for anything else.
Time checkedTime(Time time, Position at);
Duration checkedInterval(long double ticks, Position at);

/// `year`, `weekday` and so on, in UTC.
std::optional<double> memberOf(Time time, std::string_view name);

}  // namespace batchite::autoscale
