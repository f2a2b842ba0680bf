#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace batchite::hpc {

/// In minutes.
inline constexpr int noTimeLimit = 0;

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M`, `D-H:M:S` or `UNLIMITED`, rounded up to minutes.
std::optional<int> parseTimeLimit(std::string_view text);

/// `[[D-]H:]MM:SS`, as `squeue` and `sinfo` print a span.
std::string formatShortSpan(Duration span);
/// `[D-]HH:MM:SS`, as `sacct` and `scontrol` do.
std::string formatLongSpan(Duration span);
std::string formatTimeLimit(int minutes, std::string (*formatSpan)(Duration) = formatLongSpan);

/// `YYYY-MM-DDTHH:MM:SS` in the local zone.
std::string formatLocalTime(Time time);
/// A date with or without a time of day in the local zone, `today`, or `now[{+|-}COUNT[UNIT]]`.
std::optional<Time> parseLocalTime(std::string_view text, Time now);

}  // namespace batchite::hpc
