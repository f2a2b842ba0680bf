#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "api/management/call.hpp"

namespace batchite::api::management {

/// The most items on a page: what `maxresults` or `$top` asks for, up to 1,000.
std::size_t pageSize(const Call& call);
/// The key that the page before this one ended on; empty for the first.
std::string_view pageStart(const Call& call);
/// One page. With a `lastKey`, it has a `nextLink` to the one behind that key.
Response pageAnswer(const Call& call, std::vector<Json> items, std::string_view lastKey = {});

/// The page of `items` that the call asks for. They are ordered by `id`, or else by `name`.
Response listAnswer(const Call& call, std::vector<Json> items);

}  // namespace batchite::api::management
