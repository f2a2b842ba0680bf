#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.hpp"

namespace batchite::api::identity {

inline constexpr std::string_view batchAudience = "https://batch.core.windows.net/";
inline constexpr std::string_view managementAudience = "https://management.azure.com/";
inline constexpr std::string_view vaultAudience = "https://vault.azure.net";
/// The audience of a token that a client uses only to sign in as another client.
inline constexpr std::string_view exchangeAudience = "api://AzureADTokenExchange";

/// The service that a token is for.
enum class Audience : std::uint8_t { batch, management, storage, vault, exchange, other };

/// A client names a service by a URL, with or without its last slash, or by its application id.
inline Audience audienceNamed(std::string_view name) {
  while (name.ends_with('/')) name.remove_suffix(1);
  const auto is = [&](auto... names) { return (equalNoCase(name, names) || ...); };
  if (is("https://batch.core.windows.net", "ddbf3205-c6bd-46ae-8127-60eb93363864")) {
    return Audience::batch;
  }
  if (is("https://management.azure.com", "https://management.core.windows.net",
         "797f4846-ba00-4fd7-ba43-dac1f8f63013")) {
    return Audience::management;
  }
  if (is("https://storage.azure.com", "e406a681-f3d4-42a8-90b6-c2b029497af1") ||
      lower(name).ends_with(".blob.core.windows.net")) {
    return Audience::storage;
  }
  if (is(vaultAudience, "cfa8b339-82a2-471a-a3c9-0fc0be7a4093")) return Audience::vault;
  return is(exchangeAudience) ? Audience::exchange : Audience::other;
}

}  // namespace batchite::api::identity
