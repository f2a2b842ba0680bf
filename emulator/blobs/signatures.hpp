#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "base/url.hpp"

// Azure Storage's two kinds of signature. Keys and results are base64.

namespace batchite::emulator {

inline constexpr const char* storageVersion = "2021-08-06";

/// The `sig` for the service or account SAS in the query of `resource`, whose path starts at the
/// container.
std::string sasSignature(std::string_view account, const std::string& key, const Target& resource);

/// What follows the colon of `Authorization: SharedKey account:`.
std::string sharedKeySignature(std::string_view account, const std::string& key,
                               std::string_view method, const Target& target,
                               const NameValues& headers);

}  // namespace batchite::emulator
