#pragma once

#include <functional>
#include <vector>

#include "api/batch/filter.hpp"
#include "api/management/call.hpp"

namespace batchite::api::management {

using LazyItem = std::function<Json()>;

/// The page of `items` that the call asks for by `$filter`, `$select` and `maxresults` or `$top`,
/// with a `nextLink` if more follow. `filterable` holds paths in an item, joined by slashes; one
/// that is a `flag` tells whether the member is there.
Response listAnswer(const Call& call, const ById<LazyItem>& items,
                    const std::vector<batch::FilterProperty>& filterable);

/// The same for items that cannot be filtered. They are told apart and ordered by `id`, or `name`.
Response listAnswer(const Call& call, std::vector<Json> items);

/// All of `items`, in their order, as the only page.
Response pageAnswer(std::vector<Json> items);

}  // namespace batchite::api::management
