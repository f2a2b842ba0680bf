#pragma once

#include <vector>

#include "base/json/strict.hpp"
#include "scheduler/records/fault.hpp"

namespace batchite::api {

/// The keys that a fault of `spec.kind` takes. Each reads into `spec`.
std::vector<JsonField::Key> faultKeys(scheduler::FaultSpec& spec);

/// Reads one fault of the config file, a control call or a scenario.
scheduler::FaultSpec readFault(const JsonField& fault);

}  // namespace batchite::api
