#include "api/dashboard.hpp"

#include <algorithm>
#include <array>
#include <variant>
#include <vector>

#include "api/auth/tokens.hpp"
#include "api/http/route.hpp"

namespace batchite::api {
namespace {

constexpr std::string_view dashboardPath = "/_batchite/dashboard/";

// Requiring trusted types while allowing none makes the browser refuse to parse a string as HTML.
constexpr const char* contentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

const char* dashboardTypeOf(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<Response> serveDashboard(const Request& request, const Target& target,
                                       std::span<const DashboardFile> files) {
  if (request.method != "GET") return std::nullopt;
  if (target.encodedPath + '/' == dashboardPath) {
    return Response{.status = 307, .headers = {{"Location", std::string(dashboardPath)}}};
  }
  std::string_view name = target.encodedPath;
  if (!name.starts_with(dashboardPath)) return std::nullopt;
  name.remove_prefix(dashboardPath.size());
  const auto file =
      std::ranges::find(files, name.empty() ? "index.html" : name, &DashboardFile::name);
  if (file == files.end()) return Response{.status = 404};
  return Response{.headers = {{"Content-Type", dashboardTypeOf(file->name)},
                              {"Content-Security-Policy", contentSecurityPolicy},
                              {"Referrer-Policy", "no-referrer"},
                              {"Cache-Control", "no-cache"}},
                  .body = std::string(file->content)};
}

bool isDashboardCall(const Request& request, const Target& target) {
  static constexpr auto calls = std::to_array<Route<std::monostate>>({
      {"GET", "/_batchite/totals"},
      {"GET", "/_batchite/why"},
      {"GET", "/_batchite/troubles"},
      {"GET", "/_batchite/notices"},
      {"GET", "/_batchite/pools"},
      {"GET", "/_batchite/pools/*"},
      {"GET", "/_batchite/jobs"},
      {"GET", "/_batchite/jobs/*"},
      {"GET", "/_batchite/requests/*"},
      {"GET", "/_batchite/batch/*"},
      {"POST", "/_batchite/pools/{}/formula"},
      {"POST", "/_batchite/clock/advance"},
      {"POST", "/_batchite/faults"},
      {"POST", "/_batchite/reset"},
  });
  std::vector<std::string> parameters;
  return findRoute(calls, request.method, target.segments, parameters).handler != nullptr;
}

std::string dashboardLink(const std::string& endpoint, const std::string& key) {
  return endpoint + std::string(dashboardPath) +
         "#token=" + identity::TokenIssuer(key, {}).dashboardToken();
}

}  // namespace batchite::api
