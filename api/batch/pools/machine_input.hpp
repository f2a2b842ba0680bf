#pragma once

#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

// The rules for those parts of a pool that describe Azure's machines, other than their image.

void checkVirtualMachine(const Value& machine);
void checkUpgradePolicy(const Value& policy, const Value& machine);
/// `target` is the number of Spot nodes that the pool is to have.
void checkSpotNodes(const Value& machine, int target);
void checkMounts(const Value& mounts);

}  // namespace batchite::api::batch
