#pragma once

#include <memory>
#include <vector>

#include "api/rows/archive.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::rows {

/// Saves and loads the part of a record that a client specified.
class Specs {
 public:
  virtual ~Specs() = default;

  virtual void members(Archive& archive, scheduler::PoolConfiguration& configuration) = 0;
  virtual void members(Archive& archive, scheduler::JobSpec& spec) = 0;
  virtual void members(Archive& archive, scheduler::ScheduleSpec& spec) = 0;
  /// Only its `details` and `differences`.
  virtual void members(Archive& archive, scheduler::TaskSpec& task) = 0;
  /// A node's start task, which may be null.
  virtual void members(Archive& archive, std::shared_ptr<const scheduler::SpecialTask>& task) = 0;

  /// The custom sizes of the run that wrote the rows, for those rows that do not hold their own.
  virtual void assumeSizes(const std::vector<scheduler::VmSize>& /*sizes*/) {}
  /// Whether a row needed those sizes. Such a row must be saved again before the sizes can change.
  [[nodiscard]] virtual bool hasAssumedSizes() const { return false; }
};

/// Stores a specification as the request that it came from, secrets and all, with the VM size that
/// the request named. Loading fills in missing defaults and converts it, but checks nothing. So a
/// new property needs no code here, and a new rule cannot make a row unreadable.
std::unique_ptr<Specs> makeRequestSpecs();

}  // namespace batchite::api::rows
