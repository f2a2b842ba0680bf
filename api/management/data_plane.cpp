#include "api/management/data_plane.hpp"

#include <nlohmann/json.hpp>

#include "api/batch/routes.hpp"

namespace batchite::api::management {

void DataPlane::withCall(
    std::string_view method, const std::string& target, const Json& body,
    const std::function<void(const batch::Call&, const batch::Operation&)>& use) const {
  const Request request{.method = std::string(method),
                        .target = target,
                        .headers = {{"Content-Type", std::string(jsonContentType)}},
                        .body = body.is_null() ? "" : jsonAnswer(body).body};
  std::optional<Target> parsed = parseTarget(target);
  if (!parsed) throw BatchError(errors::requestUrlFailedToParse);
  parsed->query.push_back({"api-version", std::string(apiVersion)});

  batch::Call inner{request, *parsed, call.exchange, account.host(), call.strictImages};
  use(inner, batch::route(inner));
}

Json DataPlane::send(std::string_view method, const std::string& target, const Json& body) const {
  Response response;
  withCall(method, target, body, [&](const batch::Call& inner, const batch::Operation& operation) {
    response = std::get<0>(operation.handler)(inner);
  });
  return response.body.empty() ? Json() : Json::parse(response.body);
}

Json DataPlane::send(std::string_view method, const std::string& target) const {
  return send(method, target, Json());
}

}  // namespace batchite::api::management
