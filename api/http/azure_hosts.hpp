#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace batchite::api {

// The names of Azure's that the emulator answers for under `intercept`.

inline constexpr std::string_view batchDomain = "batch.azure.com";
inline constexpr std::string_view vaultDomain = "vault.azure.net";
inline constexpr std::array<std::string_view, 5> azureServiceHosts{
    "management.azure.com", "management.core.windows.net", "login.microsoftonline.com",
    "login.microsoft.com", "login.windows.net"};

/// A quick test by length. Nearly all requests name `127.0.0.1` or `localhost`, which are shorter
/// than any Azure host even with a port.
inline bool mayBeAzureHost(std::string_view host) {
  return host.size() > std::min(batchDomain.size(), vaultDomain.size()) + 1;
}

/// The `NAME` of `NAME.REGION.batch.azure.com`. A port may follow.
inline std::optional<std::string_view> accountOfAzureHost(std::string_view host) {
  if (!mayBeAzureHost(host)) return std::nullopt;
  const auto isLabel = [](std::string_view text) {
    return text.size() < 64 && isSpeltWith(text, "-");
  };
  host = host.substr(0, host.rfind(':'));
  const std::string_view name = takePart(host, ".");
  const std::string_view region = takePart(host, ".");
  if (equalNoCase(host, batchDomain) && isLabel(name) && isLabel(region)) return name;
  return std::nullopt;
}

/// The `NAME` of `NAME.vault.azure.net`. A port may follow.
inline std::optional<std::string_view> vaultOfAzureHost(std::string_view host) {
  if (!mayBeAzureHost(host)) return std::nullopt;
  host = host.substr(0, host.rfind(':'));
  const std::string_view name = takePart(host, ".");
  if (equalNoCase(host, vaultDomain) && name.size() < 64 && isSpeltWith(name, "-")) return name;
  return std::nullopt;
}

/// Either of those, or one of `azureServiceHosts`. A port may follow.
inline bool isAzureHost(std::string_view host) {
  const std::string_view name = host.substr(0, host.rfind(':'));
  const auto isNamed = [&](std::string_view own) { return equalNoCase(own, name); };
  return accountOfAzureHost(host) || vaultOfAzureHost(host) ||
         std::ranges::any_of(azureServiceHosts, isNamed);
}

}  // namespace batchite::api
