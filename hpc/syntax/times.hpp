#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/partitions/time_limit.hpp"
#include "base/time.hpp"

namespace batchite::hpc {

using api::formatLongSpan;
using api::formatTimeLimit;
using api::noTimeLimit;
using api::parseTimeLimit;

/// `[[D-]H:]MM:SS`, as `squeue` and `sinfo` print a span.
std::string formatShortSpan(Duration span);

/// `YYYY-MM-DDTHH:MM:SS` in the local zone.
std::string formatLocalTime(Time time);
/// A date with or without a time of day in the local zone, `today`, or `now[{+|-}COUNT[UNIT]]`.
std::optional<Time> parseLocalTime(std::string_view text, Time now);

}  // namespace batchite::hpc
