#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

// Lengths of time as Slurm writes them, which a partition's limits are.

namespace batchite::api {

/// In minutes.
inline constexpr int noTimeLimit = 0;
/// A century: far from overflowing a `Duration`.
inline constexpr std::chrono::days longestSlurmSpan{36'500};

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M`, `D-H:M:S` or `UNLIMITED`, rounded up to minutes.
std::optional<int> parseTimeLimit(std::string_view text);
/// `[D-]HH:MM:SS`, as `sacct` and `scontrol` print a span.
std::string formatLongSpan(Duration span);
std::string formatTimeLimit(int minutes, std::string (*formatSpan)(Duration) = formatLongSpan);

}  // namespace batchite::api
