#include "emulator/engine/looking.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "api/control/control.hpp"
#include "base/url.hpp"

namespace batchite::emulator {
namespace {

bool isOnEitherPlane(const Target& target) {
  constexpr std::array<std::string_view, 13> roots{"jobs",
                                                   "pools",
                                                   "jobschedules",
                                                   "certificates",
                                                   "applications",
                                                   "nodecounts",
                                                   "supportedimages",
                                                   "poolusagemetrics",
                                                   "lifetimepoolstats",
                                                   "lifetimejobstats",
                                                   "subscriptions",
                                                   "providers",
                                                   "tenants"};
  return std::ranges::any_of(
      roots, [&](std::string_view root) { return equalNoCase(target.segments.front(), root); });
}

/// Both planes have reads that are sent by POST, such as `listKeys`.
bool readsByPost(const Target& target) {
  const std::string_view action = target.segments.back();
  return equalNoCase(action, "evaluateautoscale") || startsWithNoCase(action, "list");
}

bool isLookingControlCall(const api::Request& request, const Target& target,
                          const api::identity::TokenIssuer& issuer) {
  // Loading the dashboard counts as a client's look. What the page then fetches by itself does not.
  if (request.header("Sec-Fetch-Mode") == "navigate") return true;
  // Only a browser sends this header, and the page's files are fetched with no token.
  const bool fromDashboard = request.header("Sec-Fetch-Site") ||
                             issuer.isDashboardToken(request.credential("Bearer ").value_or(""));
  // An advance ends transitions by itself. The other calls come just before the state is thrown
  // away.
  constexpr std::array<std::string_view, 4> exceptions{
      "/_batchite/clock/advance", "/_batchite/reset", "/_batchite/snapshot/restore",
      "/_batchite/verdict"};
  return !fromDashboard && !api::control::isPublic(target) && !api::control::isLeaseCall(target) &&
         std::ranges::count(exceptions, target.encodedPath) == 0;
}

}  // namespace

bool isLook(const api::Request& request, const api::identity::TokenIssuer& issuer) {
  const bool isControlCall = request.target.starts_with("/_batchite/");
  const bool gets = request.method == "GET" || request.method == "HEAD";
  if (!gets && !isControlCall && request.method != "POST") return false;
  const std::optional<Target> target = parseTarget(request.target);
  if (!target || target->segments.empty()) return false;
  if (isControlCall) return isLookingControlCall(request, *target, issuer);
  return isOnEitherPlane(*target) && (gets || readsByPost(*target));
}

}  // namespace batchite::emulator
