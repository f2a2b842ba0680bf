#pragma once

#include <string_view>

#include "api/batch/listing.hpp"
#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

/// Nobody can log in to a virtual node, so its public address is one kept for documentation.
inline constexpr std::string_view publicAddress = "192.0.2.1";
inline constexpr std::string_view publicIPv6Address = "2001:db8::1";

/// Whether the node has IPv6 addresses too, and the api-version shows them.
bool isDualStack(const Call& call, const scheduler::Node& node);

void writeNode(JsonWriter& json, const Call& call, const scheduler::Node& node);
extern const Listing<scheduler::Node> nodeListing;

/// The public port of the node's SSH or RDP.
int loginPort(const scheduler::Node& node);

void writeExtension(JsonWriter& json, const Call& call, const Value& extension);

}  // namespace batchite::api::batch
