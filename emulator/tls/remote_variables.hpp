#pragma once

#include "api/ports/lease.hpp"
#include "emulator/tls/client_variables.hpp"

namespace batchite::emulator::tls {

/// Turns the variables for a client on this machine into those for one elsewhere, which has its own
/// address for the emulator and needs copies of the files. Throws if it cannot read those.
api::RemoteEnvironment forRemoteClient(Variables local, const api::RemoteClient& client);

}  // namespace batchite::emulator::tls
