#pragma once

#include <algorithm>
#include <array>

#include <unistd.h>

namespace batchite {

/// Where distributions keep the authorities that they trust.
inline constexpr std::array systemBundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian and Arch
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat and Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
};

/// This system's, or null.
inline const char* systemBundle() {
  const auto* found = std::ranges::find_if(
      systemBundles, [](const char* path) { return ::access(path, R_OK) == 0; });
  return found != systemBundles.end() ? *found : nullptr;
}

}  // namespace batchite
