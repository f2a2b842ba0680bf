#pragma once

#include <memory>

#include "api/accounts.hpp"
#include "api/error_response.hpp"
#include "api/http.hpp"
#include "api/target.hpp"

namespace batchite::api::management {

/// Whether the path is one of Azure Resource Manager's.
bool isManagementPath(const Target& target);
/// Whether it needs no token.
bool isPublic(const Target& target);

/// Azure Resource Manager, and the state that only it has. A reset replaces it.
class Plane {
 public:
  /// Takes no time, and does not call `accounts` until the first request.
  Plane(Accounts& accounts, bool strictImages);
  ~Plane();

  /// For a request whose token has been checked. A refusal is an answer like any other.
  Response handle(const Request& request, const Target& target, const Exchange& exchange);

 private:
  struct State;

  Accounts& accounts_;
  bool strictImages_;
  std::unique_ptr<State> state_;
};

}  // namespace batchite::api::management
