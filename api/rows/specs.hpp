#pragma once

#include <memory>

#include "api/ports/host.hpp"
#include "api/rows/archive.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::rows {

/// Lists, as members of its record, what a client specified.
class Specs {
 public:
  virtual ~Specs() = default;

  virtual void members(Archive& archive, scheduler::PoolConfiguration& configuration) = 0;
  virtual void members(Archive& archive, scheduler::JobSpec& spec) = 0;
  virtual void members(Archive& archive, scheduler::ScheduleSpec& spec) = 0;
  virtual void members(Archive& archive, std::shared_ptr<const scheduler::TaskDetails>& task) = 0;
  /// A node's start task, which may be null.
  virtual void members(Archive& archive, std::shared_ptr<const scheduler::SpecialTask>& task) = 0;
};

/// Stores a specification as the validated request that it came from, secrets and all, and reads it
/// back as that request was read. So a new property needs no code here.
std::unique_ptr<Specs> makeRequestSpecs(Host& host);

}  // namespace batchite::api::rows
