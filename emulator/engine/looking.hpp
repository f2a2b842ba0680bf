#pragma once

#include "api/auth/tokens.hpp"
#include "api/http/message.hpp"

namespace batchite::emulator {

/// Whether the request is a client looking at the state, which under `observed` timing ends every
/// transition. Reads on either plane and control calls are. Token requests, health checks and an
/// open dashboard's updates are not, because they come between a program's writes without its
/// asking.
bool isLook(const api::Request& request, const api::identity::TokenIssuer& issuer);

}  // namespace batchite::emulator
