#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "scheduler/records/common.hpp"

namespace batchite::scheduler {

/// The pieces in which an account is stored, owners before what they own. What can grow large has a
/// part of its own, so that the cost of saving follows the change.
enum class Part : std::uint8_t {
  account,
  rules,
  applications,
  certificate,
  fault,
  pool,
  node,
  samples,
  usage,
  activity,
  points,
  schedule,
  job,
  preparation,  ///< A `JobOnNode`.
  task,
  // A row for each item of a pool's histories.
  sample,
  usageStep,
  point,
  queueWait,
  // These keep what changes with every task in a different row from a request, which may be large.
  startTask,  ///< A node's.
  jobProgress,
  scheduleProgress,
};

template <>
struct Spelling<Part> {
  static constexpr auto names = std::to_array<std::string_view>(
      {"account",   "rules",       "applications", "certificate",     "fault",     "pool",
       "node",      "samples",     "usage",        "activity",        "points",    "schedule",
       "job",       "preparation", "task",         "sample",          "usageStep", "point",
       "queueWait", "startTask",   "jobProgress",  "scheduleProgress"});
};

/// The id of a part that has a number. Such ids sort as their numbers do.
inline std::string numberedId(std::int64_t number) {
  constexpr std::size_t width = 12;
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

/// The names of the parts that have changed since they were last saved.
struct Unsaved {
  using Ids = std::set<std::string, LessNoCase>;

  std::map<Part, ById<Ids>> parts;  ///< Then by owner, which most kinds leave empty.
  Ids removedJobs;                  ///< Their tasks and preparations went with them.
};

}  // namespace batchite::scheduler
