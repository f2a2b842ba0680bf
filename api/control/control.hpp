#pragma once

#include "api/control/call.hpp"

namespace batchite::api::control {

/// Whether the call needs no credential.
bool isPublic(const Target& target);

/// Whether it is a fixture's call about its lease. Secrets are not hidden in those answers, because
/// the fixture needs them.
bool isLeaseCall(const Target& target);

/// Answers a call under `/_batchite/`, or throws a `BatchError`.
void handle(Call call);

}  // namespace batchite::api::control
