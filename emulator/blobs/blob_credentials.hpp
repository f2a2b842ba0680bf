#pragma once

#include "api/auth/tokens.hpp"
#include "api/http/message.hpp"
#include "base/io/http_client.hpp"
#include "emulator/config/storage_options.hpp"

namespace batchite::emulator {

/// Turns the head of a request for the production account into one for the linked account. A
/// credential made with the linked account's key, or a token from `issuer`, is replaced by one that
/// holds there; any other goes on as it is, to be refused. Throws `std::runtime_error` if the
/// request's target cannot be read.
HttpCall readdress(const api::Request& request, const StorageOptions& options,
                   const api::identity::TokenIssuer& issuer);

}  // namespace batchite::emulator
