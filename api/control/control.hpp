#pragma once

#include "api/control/call.hpp"

namespace batchite::api::control {

/// Whether the call needs no credential.
bool isPublic(const Target& target);

/// Answers a call under `/_batchite/`, or throws a `BatchError`.
void handle(Call call);

}  // namespace batchite::api::control
