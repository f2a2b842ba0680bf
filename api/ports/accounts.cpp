#include "api/ports/accounts.hpp"

#include <utility>

#include "api/ports/host.hpp"

namespace batchite::api {

BatchAccount::BatchAccount(std::string name, const std::string& primaryKey, WatchedHost& host)
    : name_(std::move(name)),
      host_(&host),
      keys_{SharedKey(name_, primaryKey), SharedKey(name_, randomKey())} {}

Host& BatchAccount::host() const {
  return *host_;
}

void BatchAccount::regenerateKey(std::size_t slot) {
  keys_.at(slot) = SharedKey(name_, randomKey());
}

std::optional<AuthenticationFailure> BatchAccount::checkSignature(const Request& request,
                                                                  const Target& target,
                                                                  Time wallClock) const {
  auto failure = keys_[0].check(request, target, wallClock);
  if (failure && !keys_[1].check(request, target, wallClock)) failure.reset();
  return failure;
}

}  // namespace batchite::api
