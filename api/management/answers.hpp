#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/batch/filter.hpp"
#include "api/batch/model/value.hpp"
#include "api/management/arm_error.hpp"
#include "api/management/call.hpp"

namespace batchite::api::management {

/// Writes members into the open object.
using MemberWriter = std::function<void(JsonWriter&)>;

/// A resource, or another item of a list, as answers show it. What is empty is left out.
struct Description {
  std::string id;
  std::string name;
  std::string type;
  std::string eTag;
  MemberWriter others;
  MemberWriter properties;
  batch::Filter::Reader filterValue;  ///< If its list can be filtered.
};

std::vector<Description> describeEach(const Call& call, const auto& records, auto describe) {
  std::vector<Description> items;
  items.reserve(records.size());
  for (const auto& record : records) items.push_back(describe(call, record));
  return items;
}

/// Writes it as a member, in ARM's spelling, unless it is absent or `version` lacks it.
void writeMember(JsonWriter& json, const batch::Value& value,
                 batch::Version version = batch::later);

Response objectAnswer(const MemberWriter& members);
/// With its `eTag` as a header too.
Response itemAnswer(const Description& item, int status = 200);
/// The answer to a check of a name's availability. Each provider has its own `invalidReason` for a
/// malformed name.
Response availabilityAnswer(const std::optional<ArmError>& objection,
                            std::string_view invalidReason);

/// The page of `items` that the call asks for by `$filter`, `$select` and `maxresults` or `$top`,
/// with a `nextLink` if more follow. A `flag` in `filterable` tells whether the member is there.
Response listAnswer(const Call& call, const ById<Description>& items,
                    const std::vector<batch::FilterProperty>& filterable);

/// The same for items that cannot be filtered. They are told apart and ordered by `id`, or `name`.
Response listAnswer(const Call& call, const std::vector<Description>& items);

/// All of `items`, in their order, as the only page.
Response pageAnswer(const std::vector<Description>& items);

}  // namespace batchite::api::management
