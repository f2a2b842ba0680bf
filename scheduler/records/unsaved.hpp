#pragma once

#include <array>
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
};

template <>
struct Spelling<Part> {
  static constexpr std::array<std::string_view, 15> names{
      "account", "rules",    "applications", "certificate", "fault",
      "pool",    "node",     "samples",      "usage",       "activity",
      "points",  "schedule", "job",          "preparation", "task"};
};

/// The names of the parts that have changed since they were last saved.
struct Unsaved {
  using Ids = std::set<std::string, LessNoCase>;

  std::map<Part, ById<Ids>> parts;  ///< Then by owner, which most kinds leave empty.
  Ids removedJobs;                  ///< Their tasks and preparations went with them.
};

}  // namespace batchite::scheduler
