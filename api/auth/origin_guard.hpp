#pragma once

#include <string>
#include <vector>

#include "api/http/message.hpp"

namespace batchite::api {

/// Refuses a request that a web page could have made: one for a foreign `Host`, as after DNS
/// rebinding, or from another `Origin`. Loopback names and `allowedHosts` are not foreign, and with
/// `intercept` nor are Azure's.
void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept);

}  // namespace batchite::api
