#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/control/views/page.hpp"
#include "api/control/views/views.hpp"
#include "api/http/secrets.hpp"
#include "base/json/depth.hpp"

namespace batchite::api::control {
namespace {

/// A collection of tasks is answered with 200 even if some were refused. The request's `note` then
/// lists them.
bool wentWrong(const LoggedRequest& request) {
  return request.status == 0 || request.status >= 400 ||
         (request.status < 300 && !request.note.empty());
}

/// The status as the list shows it and a search finds it.
std::string statusLabelOf(const LoggedRequest& request) {
  if (request.status == 0) return "dropped";
  const bool partly = request.status < 300 && wentWrong(request);
  return fmt::format("{}{}", request.status, partly ? " with errors" : "");
}

/// Into the open object.
void writeRequestSummary(JsonWriter& json, std::uint64_t number, const LoggedRequest& request) {
  json.member("number", number).member("time", request.time);
  json.member("method", request.method).member("target", request.target);
  json.member("status", statusLabelOf(request));
  if (!request.operation.empty()) json.member("operation", request.operation);
  if (wentWrong(request)) json.member("error", request.note);
}

/// Into the open object.
void writeRequestBody(JsonWriter& json, const std::string& body) {
  if (!isTooDeep(body) && nlohmann::json::accept(body)) {
    json.member("body", withoutSecrets(body));
    return;
  }
  const std::size_t length = safeLengthOfMalformed(body);
  json.member("body", withoutCredentials(body.substr(0, length)));
  json.member("malformed", true).member("hiddenBytes", body.size() - length);
}

}  // namespace

void viewRequests(const Call& call) {
  const Query query(call, {"search", "skip", "top", "only"});
  const auto only = query.text("only");
  if (only && only != "errors") query.refuse("only", "It must be errors");
  const BoundedLog<LoggedRequest>& log = call.host.journal().requests;
  JsonWriter json;
  ViewPage page(query, json);
  for (std::uint64_t number = log.last(); number > log.dropped(); --number) {
    const LoggedRequest& request = log.at(number);
    if (only && !wentWrong(request)) continue;
    const bool found = page.finds({request.operation, request.note}) ||
                       page.finds({fmt::format("{} {} {}", statusLabelOf(request), request.method,
                                               request.target)});
    if (!found || !page.takesNext()) continue;
    writeRequestSummary(json.beginObject(), number, request);
    json.endObject();
  }
  page.endItems().member("missed", log.dropped() - log.forgotten());
  call.reply(jsonAnswer(json.endObject()));
}

void viewRequest(const Call& call) {
  const BoundedLog<LoggedRequest>& log = call.host.journal().requests;
  const auto number = parseNumber<std::uint64_t>(call.parameters.at(0)).value_or(0);
  if (number <= log.dropped() || number > log.last()) {
    throw BatchError(errors::resourceNotFound, "The log holds no request of this number");
  }
  const LoggedRequest& request = log.at(number);
  JsonWriter json;
  writeRequestSummary(json.beginObject(), number, request);
  if (!request.body.empty()) writeRequestBody(json, request.body);
  call.reply(jsonAnswer(json.endObject()));
}

}  // namespace batchite::api::control
