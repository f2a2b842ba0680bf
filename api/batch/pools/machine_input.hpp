#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

// The rules for those parts of a pool that describe Azure's machines and network. They have no
// local effect, but what Azure would refuse is refused.

void checkVirtualMachine(const CheckContext& context, const Value& machine);
void checkPoolNetwork(const Value& network, Version version);
void checkMounts(const Value& mounts);
void checkSubnet(const Value& subnetId);

}  // namespace batchite::api::batch
