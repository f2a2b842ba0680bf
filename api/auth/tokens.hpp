#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.hpp"

namespace batchite::api::identity {

// The emulator has one tenant and one user, who owns everything in it.
inline constexpr std::string_view tenantId = "00000000-0000-0000-0000-000000000001";
inline constexpr std::string_view principalId = "00000000-0000-0000-0000-000000000002";

/// The value of `Claims::job` in a token that is valid for the account's whole data plane.
inline constexpr std::string_view everyJob = "*";

struct Claims {
  std::string audience;
  std::string tenant{tenantId};
  std::string clientId{principalId};
  std::string objectId{principalId};
  std::string managedIdentity;  ///< Its resource id. Empty in the user's own tokens.
  // Only a task's tokens have these. Such a token stops working when the emulator exits.
  std::string account;
  std::string job;   ///< Set if the token is valid only for this job.
  std::string pool;  ///< Set in a task's secret, which gets tokens only for this pool's identities.
};

enum class TokenFault : std::uint8_t { invalid, expired };

/// Issues and checks JSON web tokens. The user's tokens work on any emulator with the same key, and
/// a task's tokens only on this one. Any thread may use it.
class TokenIssuer {
 public:
  TokenIssuer(std::string key, Duration lifetime);

  [[nodiscard]] Duration lifetime() const { return lifetime_; }
  /// What the user's `IDENTITY_HEADER` holds.
  [[nodiscard]] const std::string& identitySecret() const { return identitySecret_; }
  /// Whether `text` is `identitySecret()` or the account key.
  [[nodiscard]] bool isSecret(std::string_view text) const;
  /// What a task's `IDENTITY_HEADER` holds.
  [[nodiscard]] std::string taskSecret(std::string account, std::string pool, Time wallClock) const;
  /// The token in the dashboard's link. Only the dashboard's calls accept it, and it does not
  /// reveal the key.
  [[nodiscard]] const std::string& dashboardToken() const { return dashboardToken_; }
  [[nodiscard]] bool isDashboardToken(std::string_view text) const;

  [[nodiscard]] std::string issue(const Claims& claims, Time wallClock) const;
  [[nodiscard]] std::variant<Claims, TokenFault> check(std::string_view token,
                                                       Time wallClock) const;
  /// The same, for a caller that needs no reason.
  [[nodiscard]] std::optional<Claims> claimsOf(std::string_view token, Time wallClock) const;

  /// `text` as a log may show it: without its own secrets, nor any that has a known shape.
  [[nodiscard]] std::string hideSecretsIn(std::string text) const;

 private:
  std::string key_;
  std::string tasksKey_;  ///< Random, and never stored.
  std::string identitySecret_;
  std::string dashboardToken_;
  Duration lifetime_;
};

}  // namespace batchite::api::identity
