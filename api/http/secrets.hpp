#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace batchite::api {

/// Whether a member of this name, in any body and at any depth, is accepted but never shown.
constexpr bool isSecretMember(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"accountKey", "adminUserPassword", "data", "password",
                                       "protectedSettings", "sasKey", "secrets", "sshPrivateKey"});
  return std::ranges::any_of(names, [&](auto secret) { return equalNoCase(secret, name); });
}

/// A body as a log may show it, whether or not a model describes it.
std::string withoutSecrets(const std::string& body);

}  // namespace batchite::api
