#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/http/path_pattern.hpp"

namespace batchite::api {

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
    if (route.method == method && matchPath(route.path, segments, parameters)) {
      return Match{&route.handler, true};
    }
  }
  for (const auto& route : routes) {
    if (route.method != method && matchPath(route.path, segments, parameters)) {
      return Match{nullptr, true};
    }
  }
  return Match{};
}

}  // namespace batchite::api
