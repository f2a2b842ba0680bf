#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/auth/principals.hpp"
#include "api/auth/roles.hpp"
#include "api/auth/tokens.hpp"
#include "api/management/plane.hpp"
#include "api/ports/accounts.hpp"
#include "scheduler/records/identities.hpp"

namespace batchite::api::identity {

/// Which managed identities there are, and what they may do.
struct Directory {
  Accounts& accounts;
  const management::Plane& management;
  /// The role of an identity that was assigned none. If unset, Data Contributor is assumed.
  std::optional<BatchRole> usualRole;

  /// The identities that were created as resources.
  [[nodiscard]] std::vector<scheduler::ManagedIdentity> createdIdentities() const;
  /// The identities of the pool that a task's secret names; none once the pool has gone.
  [[nodiscard]] std::vector<scheduler::ManagedIdentity> identitiesOfPool(
      const Claims& secret) const;
  /// Gives `host` a notice if the answer rests on an assumption.
  [[nodiscard]] bool permits(const Claims& claims, const Action& action, Host& host) const;
  /// Gives a notice if the token opens a service that checks no roles.
  void noteToken(const Claims& claims) const;
};

}  // namespace batchite::api::identity
