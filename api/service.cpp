#include "api/service.hpp"

#include <exception>
#include <memory>
#include <utility>

#include "api/batch/routes.hpp"
#include "api/control/control.hpp"
#include "api/origin_guard.hpp"
#include "api/request_faults.hpp"
#include "scheduler/guid.hpp"

namespace batchite::api {
namespace {

constexpr std::string_view controlPrefix = "/_batchite/";

NameValues commonHeaders(const Request& request, const Exchange& exchange) {
  NameValues headers{{"Server", "Microsoft-HTTPAPI/2.0"},
                     {"request-id", exchange.requestId},
                     {"X-Content-Type-Options", "nosniff"},
                     {"DataServiceVersion", "3.0"},
                     {"Date", formatHttpDate(exchange.time)}};
  const auto clientId = request.header("client-request-id");
  if (clientId && equalNoCase(request.header("return-client-request-id").value_or(""), "true")) {
    headers.push_back({"client-request-id", std::string(*clientId)});
  }
  return headers;
}

bool isManagementCall(const Target& target) {
  return !target.segments.empty() && (equalNoCase(target.segments[0], "subscriptions") ||
                                      equalNoCase(target.segments[0], "providers"));
}

}  // namespace

bool isControlCall(const Request& request) {
  return request.target.starts_with(controlPrefix);
}

Service::Service(ServiceSettings settings, Host& host)
    : settings_(std::move(settings)),
      host_(host),
      sharedKey_(settings_.account, settings_.key),
      requestIds_(std::random_device()()) {}

/// A request until its answer, which can come after the request itself has gone.
struct Service::Pending {
  Exchange exchange;
  NameValues headers;
  std::optional<LoggedRequest> logged;
  Reply reply;
};

void Service::handle(const Request& request, Reply reply) {
  const std::uint64_t idBits = requestIds_();
  const auto pending = std::make_shared<Pending>();
  Exchange& exchange = pending->exchange;
  exchange = {"http://" + std::string(request.header("Host").value_or("")),
              formatGuid(idBits, requestIds_()), host_.account().now()};
  pending->headers = commonHeaders(request, exchange);
  pending->reply = std::move(reply);
  if (!isControlCall(request)) {
    pending->logged = {exchange.time, request.method, request.target, request.body};
  }
  try {
    dispatch(request, *pending,
             [this, pending](Response response) { finish(*pending, std::move(response)); });
  } catch (const BatchError& error) {
    finish(*pending, errorResponse(error, exchange));
  } catch (const std::exception& bug) {
    host_.warn(std::string("internal error: ") + bug.what());
    finish(*pending, errorResponse(BatchError(errors::internalError, bug.what()), exchange));
  }
}

void Service::finish(Pending& pending, Response response) {
  response.headers.insert(response.headers.end(), std::make_move_iterator(pending.headers.begin()),
                          std::make_move_iterator(pending.headers.end()));
  if (pending.logged) {
    pending.logged->status = response.status;
    pending.logged->note = response.note;
    host_.journal().requests.add(std::move(*pending.logged));
  }
  pending.reply(std::move(response));
}

void Service::dispatch(const Request& request, Pending& pending, const Reply& reply) {
  requireOwnOrigin(request, settings_.allowedHosts);
  const std::optional<Target> target = parseTarget(request.target);
  if (!target) throw BatchError(errors::requestUrlFailedToParse);
  if (isManagementCall(*target)) {
    throw BatchError(errors::notImplemented,
                     request.method + ' ' + target->encodedPath + " is a management operation");
  }

  const bool control = isControlCall(request);
  if (!control) {
    requireSignature(request, *target);
  } else if (!control::isPublic(*target)) {
    requireControlKey(request);
  }
  if (request.bodyTooLarge || request.body.size() > maxBodyBytes) {
    throw BatchError(errors::requestBodyTooLarge,
                     NameValues{{"MaxLimit", std::to_string(maxBodyBytes)}});
  }
  if (control) {
    control::handle({request, *target, pending.exchange, host_, reply});
    return;
  }
  batch::Call call{request, *target, pending.exchange, host_, settings_.strictImages};
  const batch::Operation& operation = batch::route(call);
  pending.logged->operation = operation.name;
  serveWithFaults(call, reply, [&](const Reply& answer) { batch::run(operation, call, answer); });
}

void Service::requireSignature(const Request& request, const Target& target) {
  if (!settings_.authenticate) return;
  const auto failure = sharedKey_.check(request, target, host_.wallClock());
  if (!failure) return;
  host_.warn(request.method + ' ' + target.encodedPath +
             " was not authenticated: " + failure->detail);
  throw BatchError(
      failure->malformed ? errors::invalidAuthenticationInfo : errors::authenticationFailed,
      NameValues{{"AuthenticationErrorDetail", failure->detail}});
}

void Service::requireControlKey(const Request& request) const {
  if (settings_.authenticate && !sharedKey_.isBearerOf(request)) {
    throw BatchError(errors::authenticationFailed,
                     "A control call needs the header 'Authorization: Bearer <account key>'");
  }
}

void Service::addCredential(Request& request) const {
  if (isControlCall(request)) {
    request.headers.push_back({"Authorization", "Bearer " + settings_.key});
  } else if (parseTarget(request.target)) {
    sharedKey_.sign(request, host_.wallClock());
  }
}

}  // namespace batchite::api
