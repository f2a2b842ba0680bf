#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/resources/kind.hpp"

namespace batchite::api::management::resources {

/// What a path names: `SCOPE/providers/NAMESPACE/TYPE/NAME/TYPE/NAME...`, or a collection, which
/// lacks the last name.
struct Address {
  std::span<const std::string> scope;  ///< For a nested type, its parent's path.
  std::string type;
  std::string name;
};

std::optional<Address> addressOf(std::span<const std::string> segments);

/// In any case. Null if it is not one that is kept as a record.
const Kind* kindOf(std::string_view type);
std::vector<const Kind*> kindsWithin(const Kind& parent);

std::string idOf(const Kind& kind, const std::string& scope, std::string_view name);

/// The id of the subscription, group or resource at that path. Throws if there is none. A resource
/// of a type that cannot be made here is assumed to exist.
std::string existingScope(const Call& call, std::span<const std::string> segments);

}  // namespace batchite::api::management::resources
