#include "api/service.hpp"

#include <exception>
#include <memory>
#include <utility>

#include "api/auth/origin_guard.hpp"
#include "api/auth/token_endpoints.hpp"
#include "api/batch/request_faults.hpp"
#include "api/batch/routes.hpp"
#include "api/control/control.hpp"
#include "api/http/azure_hosts.hpp"
#include "base/guid.hpp"

namespace batchite::api {
namespace {

bool isControlCall(const Request& request) {
  return request.target.starts_with("/_batchite/");
}

NameValues commonHeaders(const Request& request, const Exchange& exchange) {
  // One by one, because a braced list would be made first and then copied.
  NameValues headers;
  headers.reserve(6);
  headers.push_back({"Server", "Microsoft-HTTPAPI/2.0"});
  headers.push_back({"request-id", exchange.requestId});
  headers.push_back({"X-Content-Type-Options", "nosniff"});
  headers.push_back({"DataServiceVersion", "3.0"});
  headers.push_back({"Date", formatHttpDate(exchange.time)});
  const auto clientId = request.header("client-request-id");
  if (clientId && equalNoCase(request.header("return-client-request-id").value_or(""), "true")) {
    headers.push_back({"client-request-id", std::string(*clientId)});
  }
  return headers;
}

void requireSmallBody(const Request& request) {
  if (request.bodyTooLarge || request.body.size() > maxBodyBytes) {
    throw BatchError(errors::requestBodyTooLarge,
                     NameValues{{"MaxLimit", std::to_string(maxBodyBytes)}});
  }
}

}  // namespace

/// A request until its answer, which can come after the request itself has gone.
struct Service::Pending {
  BatchAccount& account;
  Exchange exchange;
  Reply reply;
  NameValues headers;
  std::optional<LoggedRequest> logged;

  void finish(Response response) {
    response.headers.insert(response.headers.end(), std::make_move_iterator(headers.begin()),
                            std::make_move_iterator(headers.end()));
    if (logged) {
      logged->status = response.status;
      logged->note = response.note;
      account.host().journal().requests.add(std::move(*logged));
    }
    reply(std::move(response));
  }
};

Service::Service(ServiceSettings settings, Accounts& accounts)
    : settings_(std::move(settings)),
      accounts_(accounts),
      issuer_(settings_.key, settings_.tokenLifetime),
      gate_(settings_.key, issuer_),
      management_(std::in_place, accounts, settings_.azure),
      requestIds_(std::random_device()()) {}

/// A program that names its production account gets the home account, unless one has that name.
BatchAccount& Service::addressee(const Request& request, BatchAccount& listener) const {
  const auto name = accountOfAzureHost(request.header("Host").value_or(""));
  BatchAccount* named = name && settings_.intercept ? accounts_.find(*name) : nullptr;
  return named != nullptr ? *named : listener;
}

void Service::handle(const Request& request, BatchAccount& listener, Reply reply) {
  BatchAccount& account = addressee(request, listener);
  const std::uint64_t idBits = requestIds_();
  const std::string_view host = request.header("Host").value_or("");
  const auto pending = std::make_shared<Pending>(
      Pending{account,
              {(request.secure ? "https://" : "http://") + std::string(host),
               formatGuid(idBits, requestIds_()), account.host().account().now(), listener.port},
              std::move(reply)});
  const Exchange& exchange = pending->exchange;
  pending->headers = commonHeaders(request, exchange);
  if (!isControlCall(request))
    pending->logged = {exchange.time, request.method, loggableTarget(request)};
  try {
    dispatch(request, *pending,
             [pending](Response response) { pending->finish(std::move(response)); });
  } catch (const BatchError& error) {
    pending->finish(errorResponse(error, exchange));
  } catch (const std::exception& bug) {
    account.host().warn(std::string("internal error: ") + bug.what());
    pending->finish(errorResponse(BatchError(errors::internalError, bug.what()), exchange));
  }
}

void Service::dispatch(const Request& request, Pending& pending, const Reply& reply) {
  requireOwnOrigin(request, settings_.allowedHosts, settings_.intercept);
  if (const auto name = accountOfAzureHost(request.header("Host").value_or(""));
      name && accounts_.wasClosed(*name) && accounts_.find(*name) == nullptr) {
    throw BatchError(errors::resourceNotFound, "The account has been deleted");
  }
  const std::optional<Target> target = parseTarget(request.target);
  if (!target) throw BatchError(errors::requestUrlFailedToParse);

  if (isControlCall(request)) {
    serveControl(request, *target, pending, reply);
  } else if (auto answer =
                 identity::handle({request, *target, pending.exchange.base, issuer_,
                                   pending.account.host().wallClock(), settings_.authenticate})) {
    reply(std::move(*answer));
  } else if (management::isManagementPath(*target)) {
    serveManagement(request, *target, pending, reply);
  } else {
    serveBatch(request, *target, pending, reply);
  }
}

void Service::serveControl(const Request& request, const Target& target, const Pending& pending,
                           const Reply& reply) {
  if (auto file = serveDashboard(request, target, settings_.dashboard)) {
    reply(std::move(*file));
    return;
  }
  if (settings_.authenticate && !control::isPublic(target)) {
    if (auto refusal = gate_.checkControl(request, target, pending.exchange)) {
      reply(std::move(*refusal));
      return;
    }
  }
  requireSmallBody(request);
  const Reply answer = gate_.isFromDashboard(request, target)
                           ? hidingSecrets({settings_.key, issuer_.identitySecret()}, reply)
                           : reply;
  control::handle({request, target, pending.exchange, pending.account.host(), answer});
}

void Service::serveManagement(const Request& request, const Target& target, Pending& pending,
                              const Reply& reply) {
  if (settings_.authenticate && !management::isPublic(target)) {
    const Time wallClock = pending.account.host().wallClock();
    if (auto refusal = gate_.checkManagement(request, pending.exchange, wallClock)) {
      reply(std::move(*refusal));
      return;
    }
  }
  requireSmallBody(request);
  pending.logged->body = request.body;
  answerManagement(request, target, pending, reply, {});
}

void Service::answerManagement(const Request& request, const Target& target, const Pending& pending,
                               const Reply& reply, StorageTurn turn) {
  Response response = management_->handle(request, target, pending.exchange, &turn);
  if (!turn.errand) {
    reply(std::move(response));
    return;
  }
  // `reply` keeps `pending` alive.
  pending.account.host().storage().runErrand(
      *turn.errand, [this, request, target, &pending, reply](StorageOutcome outcome) {
        answerManagement(request, target, pending, reply, {.outcome = std::move(outcome)});
      });
}

void Service::serveBatch(const Request& request, const Target& target, Pending& pending,
                         const Reply& reply) {
  if (settings_.authenticate) {
    if (auto refusal = gate_.checkBatch(request, target, pending.account, pending.exchange,
                                        pending.account.host().wallClock())) {
      reply(std::move(*refusal));
      return;
    }
  }
  requireSmallBody(request);
  // Only now: a request that went astray may be one for a token, with a secret in its body.
  pending.logged->body = request.body;
  batch::Call call{request, target, pending.exchange, pending.account.host(),
                   settings_.azure.strictImages};
  const batch::Operation& operation = batch::route(call);
  pending.logged->operation = operation.name;
  serveWithFaults(call, reply, [&](const Reply& answer) { batch::run(operation, call, answer); });
}

void Service::addCredential(Request& request) const {
  const std::optional<Target> target = parseTarget(request.target);
  if (!target) return;
  const BatchAccount& home = accounts_.home();
  const Time wallClock = home.host().wallClock();
  if (isControlCall(request)) {
    request.headers.push_back({"Authorization", "Bearer " + settings_.key});
  } else if (management::isManagementPath(*target) || !home.takesSharedKey) {
    request.headers.push_back({"Authorization", "Bearer " + issuer_.issue({}, wallClock)});
  } else {
    home.key(0).sign(request, wallClock);
  }
}

}  // namespace batchite::api
