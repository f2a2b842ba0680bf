#pragma once

#include <string>
#include <string_view>

#include "api/auth/tokens.hpp"
#include "emulator/blobs/named_storage.hpp"

namespace batchite::emulator {

/// The answer to Get User Delegation Key, whose body is `keyInfo`. The emulator issues these keys
/// itself, because Azurite would demand its own sign-in. Throws `StorageRefusal`.
std::string issueDelegationKey(const NamedStorage& storage, const api::identity::Claims& caller,
                               std::string_view keyInfo, std::string_view version);

}  // namespace batchite::emulator
