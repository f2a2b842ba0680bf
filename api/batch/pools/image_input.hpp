#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

/// The image and agent of a `virtualMachineConfiguration`. `before` is the one that it replaces, or
/// absent: a pool keeps an image that has since been retired.
void checkImage(const CheckContext& context, const Value& machine, const Value& before);

/// Gives a notice if the image is not listed or has an end of life. Refuses nothing.
void noteImage(Host& host, const Value& machine);

}  // namespace batchite::api::batch
