#include "api/batch/pools/linked_resources.hpp"

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "api/batch/identity_spec.hpp"

namespace batchite::api::batch {
namespace {

/// An account is in this subscription until its user names another.
constexpr std::string_view unnamedSubscription = "00000000-0000-0000-0000-000000000000";

void refuseSharedKey(const CheckContext& context, std::string_view resourceType) {
  if (!context.bySharedKey) return;
  throw BatchError(errors::authenticationFailed,
                   NameValues{{"AuthenticationErrorDetail",
                               fmt::format("The specified type of authentication SharedKey is not "
                                           "allowed when external resources of type {} are linked.",
                                           resourceType)}});
}

void requireOwnSubscription(const CheckContext& context, const std::string& subnet) {
  const std::string& own = context.host.account().settings.profile.subscription;
  if (own.empty() || own == unnamedSubscription) return;
  if (startsWithNoCase(subnet, fmt::format("/subscriptions/{}/", own))) return;
  throw invalidProperty("subnetId", subnet,
                        "The specified subnetId is in a different subscription and cannot be used "
                        "with the current Batch account in subscription " +
                            own);
}

void requireAmong(const scheduler::PoolIdentities& identities, const std::string& resourceId) {
  if (!identities.lack(resourceId)) return;
  throw invalidProperty("identityReference", resourceId, "The pool does not have this identity");
}

const std::string& subnetOf(const Value& pool) {
  return pool["networkConfiguration"]["subnetId"].text();
}

const std::string& galleryImageOf(const Value& pool) {
  return pool["virtualMachineConfiguration"]["imageReference"]["virtualMachineImageId"].text();
}

const std::string& diskKeyIdentityOf(const Value& pool) {
  const Value& encryption = pool["virtualMachineConfiguration"]["diskEncryptionConfiguration"];
  return identityReferredToBy(encryption["customerManagedKey"]);
}

}  // namespace

void checkLinkedResources(const CheckContext& context, const Value& pool,
                          const scheduler::PoolConfiguration* before) {
  const auto isNew = [&](auto linkOf) {
    return !linkOf(pool).empty() &&
           (before == nullptr ||
            !equalNoCase(linkOf(pool), linkOf(fromDocument(before->document))));
  };
  if (isNew(subnetOf)) {
    refuseSharedKey(context, "Network");
    requireOwnSubscription(context, subnetOf(pool));
  }
  if (isNew(galleryImageOf)) refuseSharedKey(context, "Compute");
  if (isNew(diskKeyIdentityOf)) requireAmong(toPoolIdentities(pool), diskKeyIdentityOf(pool));
}

void requireIdentityOnPool(const scheduler::Pool& pool, const Value& owner) {
  requireAmong(pool.configuration.identities, identityReferredToBy(owner));
}

}  // namespace batchite::api::batch
