#pragma once

#include "api/rows/archive.hpp"
#include "scheduler/account.hpp"

// The stored members of the scheduler's records. Left out are their keys, their specifications, and
// all that `scheduler::relink` works out.

namespace batchite::api::rows {

void members(Archive& archive, scheduler::Statistics& statistics);
void members(Archive& archive, scheduler::ResizeUnderWay& resize);
void members(Archive& archive, scheduler::VmTraits& traits);
void members(Archive& archive, scheduler::VmSize& size);
void members(Archive& archive, scheduler::Rule& rule);
void members(Archive& archive, scheduler::Application& application);
void members(Archive& archive, scheduler::Certificate& certificate);
void members(Archive& archive, scheduler::Fault& fault);
void members(Archive& archive, scheduler::Pool& pool);
void members(Archive& archive, scheduler::Node& node);
void members(Archive& archive, scheduler::Schedule& schedule);
void members(Archive& archive, scheduler::Job& job);
void members(Archive& archive, scheduler::JobOnNode& entry);
void members(Archive& archive, scheduler::Task& task);

template <class Value>
void members(Archive& archive, scheduler::ByTier<Value>& pair) {
  archive("dedicated", pair.dedicated)("lowPriority", pair.lowPriority);
}

// The members that change as tasks run. They have a row of their own, so that the whole record is
// not written again each time.
void progressMembers(Archive& archive, scheduler::Schedule& schedule);
void progressMembers(Archive& archive, scheduler::Job& job);

}  // namespace batchite::api::rows
