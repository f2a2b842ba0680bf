#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/auth/shared_key.hpp"
#include "api/auth/tokens.hpp"
#include "api/http/error_response.hpp"
#include "api/http/message.hpp"
#include "api/ports/accounts.hpp"
#include "base/url.hpp"

namespace batchite::api {

/// Checks the credential that each plane takes. Each check gives the refusal, if there is one.
class Gate {
 public:
  /// `key` is the one that the emulator started with.
  Gate(const std::string& key, const identity::TokenIssuer& issuer);

  /// A signature with one of the account's keys, or a token.
  [[nodiscard]] std::optional<Response> checkBatch(const Request& request, const Target& target,
                                                   const BatchAccount& account,
                                                   const Exchange& exchange, Time wallClock) const;
  /// A token that is not a task's.
  [[nodiscard]] std::optional<Response> checkManagement(const Request& request,
                                                        const Exchange& exchange,
                                                        Time wallClock) const;
  /// The emulator's key as a bearer or, for the dashboard's calls, its token.
  [[nodiscard]] std::optional<Response> checkControl(const Request& request, const Target& target,
                                                     const Exchange& exchange) const;
  /// Whether it is one of the dashboard's calls, and bears its token.
  [[nodiscard]] bool isFromDashboard(const Request& request, const Target& target) const;

 private:
  SharedKey controlKey_;
  const identity::TokenIssuer& issuer_;
};

/// Refuses a request that a web page could have made: one for a foreign `Host`, as after DNS
/// rebinding, or from another `Origin`. Loopback names and `allowedHosts` are not foreign, and with
/// `intercept` nor are Azure's.
void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept);

}  // namespace batchite::api
