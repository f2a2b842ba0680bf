#include "api/management/plane.hpp"

#include "api/management/arm_error.hpp"

namespace batchite::api::management {

bool isManagementPath(const Target& target) {
  if (target.segments.empty()) return false;
  const std::string root = lower(target.segments.front());
  return root == "subscriptions" || root == "providers" || root == "tenants" || isPublic(target);
}

bool isPublic(const Target& target) {
  return equalNoCase(target.encodedPath, "/metadata/endpoints");
}

Plane::Plane(Accounts& accounts) : accounts_(accounts) {}

Plane::~Plane() = default;

Response Plane::handle(const Request& request, const Target& target, const Exchange& /*exchange*/) {
  return armErrorResponse(
      {501, "NotImplemented",
       "batchite does not implement " + request.method + ' ' + target.encodedPath});
}

}  // namespace batchite::api::management
