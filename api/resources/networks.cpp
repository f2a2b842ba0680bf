// Virtual networks and their parts. They are only records, and affect no traffic.

#include <array>
#include <string>

#include <fmt/format.h>

#include "api/auth/principals.hpp"
#include "api/resources/kind.hpp"

namespace batchite::api::management::resources {
namespace {

void giveGuid(const Call& /*call*/, Draft& draft) {
  draft.body["properties"]["resourceGuid"] = identity::guidOfName("resource", draft.id);
}

/// From 198.18.0.0/16, which is set aside for tests and is no one's on the internet.
void giveAddress(const Call& call, Draft& draft) {
  giveGuid(call, draft);
  if (!equalNoCase(textAt(draft.body, "/properties/publicIPAllocationMethod"), "Static")) return;
  const std::string digest = sha256(lower(draft.id));
  const int high = static_cast<unsigned char>(digest[0]);
  const int low = 1 + (static_cast<unsigned char>(digest[1]) % 254);
  const bool isSix = equalNoCase(textAt(draft.body, "/properties/publicIPAddressVersion"), "IPv6");
  draft.body["properties"]["ipAddress"] = isSix ? fmt::format("2001:db8::{:x}", (high * 256) + low)
                                                : fmt::format("198.18.{}.{}", high, low);
}

}  // namespace

std::span<const Kind> networkKinds() {
  static constexpr auto kinds = std::to_array<Kind>({
      {.type = "Microsoft.Network/virtualNetworks",
       .longestName = 64,
       .defaults = R"({"properties": {"enableDdosProtection": false, "virtualNetworkPeerings": [],
                                      "privateEndpointVNetPolicies": "Disabled"}})",
       .notice = "A network and its subnets are only records. Nodes use this machine's network.",
       .settle = giveGuid},
      {.type = "Microsoft.Network/virtualNetworks/subnets",
       .place = Place::parent,
       .defaults =
           R"({"properties": {"delegations": [], "privateEndpointNetworkPolicies": "Disabled",
                                      "privateLinkServiceNetworkPolicies": "Enabled"}})",
       .isInline = true},
      {.type = "Microsoft.Network/networkSecurityGroups",
       .notice = "A security group is only a record. Its rules stop no traffic.",
       .settle = giveGuid},
      {.type = "Microsoft.Network/networkSecurityGroups/securityRules",
       .place = Place::parent,
       .isInline = true},
      {.type = "Microsoft.Network/publicIPAddresses",
       .defaults = R"({"sku": {"name": "Standard", "tier": "Regional"},
                       "properties": {"publicIPAddressVersion": "IPv4", "idleTimeoutInMinutes": 4,
                                      "publicIPAllocationMethod": "Static", "ipTags": []}})",
       .notice = "A public address is only a record. Nothing answers at it.",
       .settle = giveAddress},
  });
  return kinds;
}

}  // namespace batchite::api::management::resources
