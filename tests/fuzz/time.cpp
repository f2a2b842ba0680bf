// Times and durations: what is read can be written and read again.

#include "base/time.hpp"

#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  if (const auto time = parseTime(input)) {
    require(parseTime(formatTime(*time)) == time, "a time round-trips");
  }
  if (const auto time = parseHttpDate(input)) {
    require(parseHttpDate(formatHttpDate(*time)) == time, "an HTTP date round-trips");
  }
  if (const auto duration = parseDuration(input)) {
    require(parseDuration(formatDuration(*duration)) == duration, "a duration round-trips");
  }
}

}  // namespace batchite::fuzz
