#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/config/web_address.hpp"

namespace batchite::emulator {

/// Where the requests for a host, or for a URL prefix, go.
struct Route {
  enum class Kind : std::uint8_t { direct, server, file, folder };

  std::string name;  ///< Its left side, as it was written.
  /// A part that is left out matches any request. A wildcard's host is its domain, or empty for
  /// `*`.
  WebAddress from;
  bool isWildcard = false;
  Kind kind = Kind::direct;
  std::string target;  ///< A server's URL, or a canonical path.

  /// Whether it can be followed without reading what a client sends.
  [[nodiscard]] bool isBlind() const { return kind == Kind::direct && from.segments.empty(); }
  [[nodiscard]] bool coversHost(std::string_view host) const;
};

class Routes {
 public:
  Routes() = default;
  explicit Routes(std::vector<Route> routes);

  /// The most specific first.
  [[nodiscard]] const std::vector<Route>& all() const { return routes_; }
  /// Null if no route leads there.
  [[nodiscard]] const Route* find(const WebAddress& address) const;
  /// The most specific of those that a request in a tunnel to that host and port could take.
  [[nodiscard]] const Route* findForTunnel(const WebAddress& end) const;
  /// Whether any request for the host may go to the real one.
  [[nodiscard]] bool leadsOut(std::string_view host) const;
  /// Whether clients must send plain HTTP to the proxy too.
  [[nodiscard]] bool takePlainHttp() const;

 private:
  std::vector<Route> routes_;
};

/// Whether it is in one of the domains of Azure's services, which no wildcard leads to.
bool belongsToAzure(std::string_view host);
/// For an address with no route: why it is refused, and the route that would allow it.
std::string whyNoRoute(const WebAddress& address);

}  // namespace batchite::emulator
