#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/auth/principals.hpp"
#include "api/http/error_response.hpp"
#include "api/http/message.hpp"
#include "api/ports/account_storage.hpp"
#include "api/ports/accounts.hpp"
#include "base/url.hpp"

namespace batchite::api::management {

/// Whether the path is one of Azure Resource Manager's.
bool isManagementPath(const Target& target);
/// Whether it needs no token.
bool isPublic(const Target& target);

struct Settings {
  // Where the home account is.
  std::string subscription;
  std::string resourceGroup;
  bool strictImages = false;
  bool stored = false;  ///< A store will save the changes to its `State`.
};

struct State;

/// Azure Resource Manager, and the state that only it has. A reset replaces it.
class Plane {
 public:
  /// Takes no time, and does not call `accounts` until the first request.
  Plane(Accounts& accounts, Settings settings);
  ~Plane();

  /// Handles a request whose token has been checked, and returns refusals as answers. If it sets an
  /// errand in `storageTurn`, discard the answer and call again when storage has replied.
  Response handle(const Request& request, const Target& target, const Exchange& exchange,
                  StorageTurn* storageTurn = nullptr);

  /// At every scope.
  [[nodiscard]] std::vector<identity::RoleAssignment> roleAssignmentsOf(
      std::string_view principalId) const;
  /// Of the user-assigned identities that have been made.
  [[nodiscard]] std::vector<std::string> identityIds() const;

  /// Null until the first request.
  [[nodiscard]] State* state() const { return state_.get(); }
  void restore(std::unique_ptr<State> state);

 private:
  void adoptStorage();

  Accounts& accounts_;
  Settings settings_;
  std::unique_ptr<State> state_;
};

}  // namespace batchite::api::management
