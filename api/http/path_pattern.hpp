#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::api {

/// Matches a route's path, in any case. `{}` stands for one segment, or a part of one, and a final
/// `*` for all that are left. `parameters` gets what stood for them.
bool matchPath(std::string_view pattern, std::span<const std::string> segments,
               std::vector<std::string>& parameters);

}  // namespace batchite::api
