#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.hpp"

namespace batchite::api::identity {

// The one tenant, and the user, who owns all that there is in it.
inline constexpr std::string_view tenantId = "00000000-0000-0000-0000-000000000001";
inline constexpr std::string_view principalId = "00000000-0000-0000-0000-000000000002";

/// As `Claims::job`, for a token that is good for all of its account's data plane.
inline constexpr std::string_view everyJob = "*";

struct Claims {
  std::string audience;
  std::string tenant{tenantId};
  std::string clientId{principalId};
  std::string objectId{principalId};
  std::string managedIdentity;  ///< Its resource id. Empty in the user's own tokens.
  // What is given to a task names its account, and ends with the emulator.
  std::string account;
  std::string job;   ///< Of a token that is good for this job alone.
  std::string pool;  ///< Of a task's secret, which opens nothing but this pool's identities.
};

enum class TokenFault : std::uint8_t { invalid, expired };

/// Issues and checks JSON web tokens. Any emulator with the same key takes the user's, and only
/// this one takes its tasks'. Any thread may use it.
class TokenIssuer {
 public:
  TokenIssuer(std::string key, Duration lifetime);

  [[nodiscard]] Duration lifetime() const { return lifetime_; }
  /// What the user's `IDENTITY_HEADER` holds.
  [[nodiscard]] const std::string& identitySecret() const { return identitySecret_; }
  /// Whether it is that, or the key itself.
  [[nodiscard]] bool isSecret(std::string_view text) const;
  /// What a task's `IDENTITY_HEADER` holds.
  [[nodiscard]] std::string taskSecret(std::string account, std::string pool, Time wallClock) const;
  /// What the dashboard's link holds. Nothing else takes it, and the key cannot be had from it.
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
