#pragma once

#include <string_view>

#include "scheduler/autoscale/evaluation.hpp"

namespace batchite::autoscale {

/// A formula that does not parse gives an error like any other, and leaves the targets unchanged.
Evaluation evaluate(std::string_view text, const Inputs& inputs);

}  // namespace batchite::autoscale
