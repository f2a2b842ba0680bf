#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "scheduler/records/common.hpp"
#include "scheduler/time.hpp"

namespace batchite::scheduler {

enum class RecordKind : std::uint8_t { pool, node, job, task, schedule, certificate };

template <>
struct Spelling<RecordKind> {
  static constexpr std::array names{"pool", "node", "job", "task", "schedule", "certificate"};
};

/// One change to one record.
struct Change {
  Time time;
  RecordKind kind;
  std::string owner;  ///< A node's pool or a task's job; otherwise empty.
  std::string id;
  std::string_view event;  ///< The state it entered, or `updated`, `evaluated` or `removed`.
  std::string detail;
};

}  // namespace batchite::scheduler
