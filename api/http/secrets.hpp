#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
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

/// How much of a body that is not JSON can be shown. Nothing says where a secret in it ends, so
/// this stops after the first word that may introduce one.
std::size_t safeLengthOfMalformed(std::string_view body);

/// `text` without what has the shape of a signature, an account's key or a token. JSON stays JSON.
std::string withoutCredentials(std::string text);

/// No signature or token is longer.
inline constexpr std::size_t longestCredential = 2048;

// A secret that is cut in two cannot be recognised. So these move a cut that falls inside a word
// to that word's start or end, unless the word is too long to be one.
std::size_t cutBeforeWord(std::string_view text, std::size_t at);
std::size_t cutAfterWord(std::string_view text, std::size_t at);

/// Hides each `secret` in `text`, unless it is so short that it could be any word.
void hideValue(std::string& text, std::string_view secret);

/// A control call's answer without `secrets` in its free text. Ids stay whole, because a vault
/// often holds the names of accounts and pools too.
std::string withoutValues(std::string answer, std::span<const std::string_view> secrets);

}  // namespace batchite::api
