#include "api/management/data_plane.hpp"

#include <nlohmann/json.hpp>

#include "api/batch/routes.hpp"

namespace batchite::api::management {

Json DataPlane::send(std::string_view method, const std::string& target, const Json& body) const {
  const Request request{.method = std::string(method),
                        .target = target,
                        .headers = {{"Content-Type", std::string(jsonContentType)}},
                        .body = body.is_null() ? "" : jsonAnswer(body).body};
  std::optional<Target> parsed = parseTarget(target);
  if (!parsed) throw BatchError(errors::requestUrlFailedToParse);
  parsed->query.push_back({"api-version", std::string(apiVersion)});

  batch::Call inner{request, *parsed, call.exchange, account.host(), call.strictImages};
  const Response response = std::get<0>(batch::route(inner).handler)(inner);
  return response.body.empty() ? Json() : Json::parse(response.body);
}

Json DataPlane::send(std::string_view method, const std::string& target) const {
  return send(method, target, Json());
}

}  // namespace batchite::api::management
