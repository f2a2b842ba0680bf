// The Authorization header: nothing that was made without the key is accepted.

#include <chrono>
#include <string>
#include <variant>

#include "api/auth/shared_key.hpp"
#include "api/auth/tokens.hpp"
#include "base/url.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  const Time now = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  static const api::identity::TokenIssuer issuer("a2V5", std::chrono::hours(1));
  require(std::holds_alternative<api::identity::TokenFault>(issuer.check(input, now)),
          "a forged token is refused");

  static const api::SharedKey key("batchite", "a2V5");
  const api::Request request{
      "GET", "/pools", {{"ocp-date", formatHttpDate(now)}, {"Authorization", std::string(input)}}};
  require(key.check(request, *parseTarget(request.target), now).has_value(),
          "a forged signature is refused");
}

}  // namespace batchite::fuzz
