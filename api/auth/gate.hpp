#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/auth/directory.hpp"
#include "api/auth/shared_key.hpp"
#include "api/auth/tokens.hpp"
#include "api/http/error_response.hpp"
#include "api/http/message.hpp"
#include "api/ports/accounts.hpp"
#include "base/url.hpp"

namespace batchite::api {

/// A request that has come to an account's port, and has not been let in yet.
struct Knock {
  const Request& request;
  const Target& target;
  const Exchange& exchange;
  const BatchAccount& account;
  const identity::Directory& directory;
  Time wallClock;
};

/// Checks the credential that each plane takes. Each check gives the refusal, if there is one.
class Gate {
 public:
  /// `key` is the one that the emulator started with.
  Gate(const std::string& key, const identity::TokenIssuer& issuer);

  /// A signature with one of the account's keys, or a token for Batch whose role allows it.
  [[nodiscard]] std::optional<Response> checkBatch(const Knock& knock) const;
  /// A token for the management plane whose role allows it.
  [[nodiscard]] std::optional<Response> checkManagement(const Knock& knock) const;
  /// A token for Key Vault.
  [[nodiscard]] std::optional<Response> checkVault(const Knock& knock) const;
  /// The emulator's key as a bearer or, for the dashboard's calls, its token.
  [[nodiscard]] std::optional<Response> checkControl(const Request& request, const Target& target,
                                                     const Exchange& exchange) const;

 private:
  /// Whether it is one of the dashboard's calls, and bears its token.
  [[nodiscard]] bool isFromDashboard(const Request& request, const Target& target) const;

  SharedKey controlKey_;
  const identity::TokenIssuer& issuer_;
};

/// False for an account in `UserSubscription` mode, whatever its other settings.
bool acceptsSharedKey(const BatchAccount& account);

/// Refuses a request that a web page could have made: one for a foreign `Host`, as after DNS
/// rebinding, or from another `Origin`. Loopback names and `allowedHosts` are not foreign, and with
/// `intercept` nor are Azure's.
void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept);

}  // namespace batchite::api
