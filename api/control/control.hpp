#pragma once

#include "api/host.hpp"
#include "api/http.hpp"
#include "api/target.hpp"

namespace batchite::api::control {

/// Whether the call needs no credential.
bool isPublic(const Target& target);

/// Answers a call under `/_batchite/`, or throws a `BatchError`.
void handle(const Request& request, const Target& target, Host& host, const Reply& reply);

}  // namespace batchite::api::control
