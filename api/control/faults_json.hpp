#pragma once

#include "base/json/strict.hpp"
#include "scheduler/records/fault.hpp"

namespace batchite::api {

/// Reads one fault of the config file, a control call or a scenario.
scheduler::FaultSpec readFault(const JsonField& fault);

}  // namespace batchite::api
