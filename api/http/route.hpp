#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::api {

/// `{}` stands for one segment, or a part of one, and a final `*` for all that are left.
struct PathPattern {
  constexpr PathPattern(const std::convertible_to<std::string_view> auto& whole) : scope(whole) {}
  /// For routes that share a beginning. It must end with a whole segment.
  constexpr PathPattern(std::string_view beginning, std::string_view end)
      : scope(beginning), rest(end) {}

  /// Most patterns can be passed over by their length alone.
  [[nodiscard]] constexpr bool fits(std::size_t segments) const {
    return isOpenEnded ? segments >= length : segments == length;
  }

  std::string_view scope;
  std::string_view rest;
  std::size_t length =
      static_cast<std::size_t>(std::ranges::count(scope, '/') + std::ranges::count(rest, '/'));
  bool isOpenEnded = (rest.empty() ? scope : rest).ends_with("/*");
};

/// Matches in any case. `parameters` gets what stood for each `{}` and `*`.
bool matchPath(PathPattern path, std::span<const std::string> segments,
               std::vector<std::string>& parameters);

template <class Handler>
struct Route {
  std::string_view method;
  PathPattern path;
  Handler handler;
};

template <class Handler>
struct RouteMatch {
  const Handler* handler = nullptr;
  bool pathIsKnown = false;  ///< Even without a handler, if a route has it for another method.
};

/// The first of `routes` with that method and path. `parameters` is as `matchPath` leaves it.
template <class Routes>
auto findRoute(Routes&& routes, std::string_view method, std::span<const std::string> segments,
               std::vector<std::string>& parameters) {
  using Match = RouteMatch<decltype(routes.begin()->handler)>;
  for (const auto& route : routes) {
    if (route.path.fits(segments.size()) && route.method == method &&
        matchPath(route.path, segments, parameters)) {
      return Match{&route.handler, true};
    }
  }
  for (const auto& route : routes) {
    if (route.path.fits(segments.size()) && route.method != method &&
        matchPath(route.path, segments, parameters)) {
      return Match{nullptr, true};
    }
  }
  return Match{};
}

}  // namespace batchite::api
