#pragma once

#include <stop_token>

#include "api/auth/tokens.hpp"
#include "base/io/descriptor.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/tls/keyring.hpp"

namespace batchite::emulator {

/// Speaks TLS as the production account's Blob host, and streams each request to the linked account
/// and its answer back, until the client leaves or `stop` is requested. Throws `std::runtime_error`
/// if a request fails part of the way.
void serveBlobTunnel(const Descriptor& socket, const tls::Context& context,
                     const StorageOptions& options, const api::identity::TokenIssuer& issuer,
                     const std::stop_token& stop);

}  // namespace batchite::emulator
