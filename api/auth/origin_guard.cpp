#include "api/auth/origin_guard.hpp"

#include <algorithm>

#include <boost/url/authority_view.hpp>

#include "api/http/azure_hosts.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api {
namespace {

bool isOwnHost(std::string_view header, const std::vector<std::string>& allowedHosts) {
  const auto authority = boost::urls::parse_authority({header.data(), header.size()});
  if (!authority || authority->has_userinfo()) return false;
  if (authority->host_type() == boost::urls::host_type::ipv4 &&
      authority->host_ipv4_address().is_loopback()) {
    return true;
  }
  const std::string name = authority->host_address();
  return name == "::1" || equalNoCase(name, "localhost") ||
         std::ranges::any_of(
             allowedHosts, [&](const std::string& allowed) { return equalNoCase(allowed, name); });
}

}  // namespace

void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept) {
  const std::string host(request.header("Host").value_or(""));
  if (!isOwnHost(host, allowedHosts) && !(intercept && isAzureHost(host))) {
    throw BatchError(errors::forbidden,
                     "The Host '" + host + "' is not this emulator's; --allow-host adds a name");
  }
  const auto origin = request.header("Origin");
  if (origin && !equalNoCase(*origin, (request.secure ? "https://" : "http://") + host)) {
    throw BatchError(errors::forbidden, "The Origin '" + std::string(*origin) + "' is foreign");
  }
}

}  // namespace batchite::api
