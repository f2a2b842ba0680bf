#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.hpp"

namespace batchite::api::identity {

// The one tenant and the one principal that there are, unless a client names others.
inline constexpr std::string_view tenantId = "00000000-0000-0000-0000-000000000001";
inline constexpr std::string_view principalId = "00000000-0000-0000-0000-000000000002";

struct Claims {
  std::string audience;
  std::string tenant{tenantId};
  std::string clientId{principalId};
  // Of a task's token, which is good for its own job alone.
  std::string account;
  std::string job;
};

enum class TokenFault : std::uint8_t { invalid, expired };

/// Issues and checks JSON web tokens. Only an emulator with the same key takes them.
class TokenIssuer {
 public:
  TokenIssuer(std::string key, Duration lifetime);

  [[nodiscard]] Duration lifetime() const { return lifetime_; }
  /// What `IDENTITY_HEADER` holds.
  [[nodiscard]] std::string identitySecret() const;
  /// Whether it is that, or the key itself.
  [[nodiscard]] bool isSecret(std::string_view text) const;
  /// What the dashboard's link holds. Nothing else takes it, and the key cannot be had from it.
  [[nodiscard]] std::string dashboardToken() const;
  [[nodiscard]] bool isDashboardToken(std::string_view text) const;

  [[nodiscard]] std::string issue(const Claims& claims, Time wallClock) const;
  [[nodiscard]] std::variant<Claims, TokenFault> check(std::string_view token,
                                                       Time wallClock) const;

 private:
  [[nodiscard]] std::string signatureOf(std::string_view text) const;

  std::string key_;
  Duration lifetime_;
};

}  // namespace batchite::api::identity
