#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "scheduler/records/common.hpp"

namespace batchite::scheduler {

enum class RecordKind : std::uint8_t { pool, node, job, task, schedule, certificate, fault };

template <>
struct Spelling<RecordKind> {
  static constexpr std::array<std::string_view, 7> names{"pool",     "node",        "job",  "task",
                                                         "schedule", "certificate", "fault"};
};

/// One change to one record. Two kinds go unreported, because they follow from a reported one: the
/// counts and statistics that a task moves on its node, job and schedule, and the removal of a
/// job's tasks with it.
struct Change {
  Time time;
  RecordKind kind = RecordKind::pool;
  std::string owner;  ///< A node's pool or a task's job; otherwise empty.
  std::string id;
  std::string_view
      event;  ///< The state it entered, or `updated`, `evaluated`, `struck`, `removed`.
  std::string detail;
};

}  // namespace batchite::scheduler
