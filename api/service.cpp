#include "api/service.hpp"

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "api/auth/audiences.hpp"
#include "api/auth/token_endpoints.hpp"
#include "api/batch/routes.hpp"
#include "api/control/control.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/http/management_operations.hpp"
#include "api/http/secrets.hpp"
#include "api/request_faults.hpp"
#include "api/request_notices.hpp"
#include "api/vault/vault_calls.hpp"
#include "base/crypto.hpp"
#include "base/guid.hpp"
#include "base/quick_text.hpp"

namespace batchite::api {
namespace {

bool isControlCall(const Request& request) {
  return request.target.starts_with("/_batchite/");
}

std::optional<std::string_view> vaultOf(const Request& request) {
  return isControlCall(request) ? std::nullopt
                                : vaultOfAzureHost(request.header("Host").value_or(""));
}

/// Whether it could put a pool in a subnet or on a gallery image, which a shared key may not.
bool mayDescribePool(const Request& request, const Target& target) {
  return !request.body.empty() && target.segments.size() <= 2;
}

/// Reads a streamed answer into memory, so that secrets can be hidden in a file that the dashboard
/// shows.
void readIntoBody(Response& response) {
  const auto stream = std::exchange(response.stream, nullptr);
  std::string& body = response.body;
  body.resize(
      std::min<std::uint64_t>(std::exchange(response.length, {}).value_or(0), maxBodyBytes));
  std::size_t size = 0;
  while (size < body.size()) {
    const std::size_t more = stream->read(std::span(body).subspan(size));
    if (more == 0) break;
    size += more;
  }
  body.resize(size);
}

std::optional<std::string> clientIdToReturn(const Request& request) {
  const auto clientId = request.header("client-request-id");
  if (!clientId || !equalNoCase(request.header("return-client-request-id").value_or(""), "true")) {
    return std::nullopt;
  }
  return std::string(*clientId);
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
  Pending(const Request& request, BatchAccount& addressee, std::string requestId, int port,
          Reply onward)
      : account(addressee),
        exchange{concatenate({request.secure ? "https://" : "http://",
                              request.header("Host").value_or("")}),
                 std::move(requestId), addressee.host().account().now(), port},
        reply(std::move(onward)),
        clientRequestId(clientIdToReturn(request)) {}

  BatchAccount& account;
  Exchange exchange;
  Reply reply;
  std::optional<std::string> clientRequestId;
  std::optional<LoggedRequest> logged;
  NoticeBoard* notices = nullptr;  ///< While its handler runs.

  [[nodiscard]] bool hasFaults() const { return !account.host().account().faults.empty(); }

  void endNotices(const Response* response) {
    if (notices != nullptr && logged) {
      settleNotices(*std::exchange(notices, nullptr), logged->target, response);
    }
  }

  /// A fault may replace the answer to a write that succeeded, so this settles the notices by the
  /// handler's own answer. `onward` must keep this alive.
  Reply endingNotices(Reply onward) {
    if (!hasFaults()) return onward;
    return [this, onward = std::move(onward)](Response response) {
      endNotices(&response);
      onward(std::move(response));
    };
  }

  void addCommonHeaders(Headers& headers) const {
    headers.append({{"Server", "Microsoft-HTTPAPI/2.0"},
                    {"request-id", exchange.requestId},
                    {"X-Content-Type-Options", "nosniff"},
                    {"DataServiceVersion", "3.0"}});
    headers.addDate("Date", exchange.time);
    if (clientRequestId) headers.add({"client-request-id", *clientRequestId});
  }

  void finish(Response&& response) {
    endNotices(&response);
    addCommonHeaders(response.headers);
    if (logged) {
      logged->status = response.status;
      logged->note = response.note;
      account.host().journal().requests.add(std::move(*logged));
    }
    reply(std::move(response));
  }
};

Service::Service(ServiceSettings settings, const identity::TokenIssuer& issuer, Accounts& accounts,
                 Controls& controls)
    : settings_(std::move(settings)),
      issuer_(issuer),
      accounts_(accounts),
      controls_(controls),
      gate_(settings_.key, issuer_),
      management_(std::in_place, accounts, settings_.azure),
      vaults_(settings_.keyVaults, accounts.home().host().account().now()),
      requestIds_(std::hash<std::string>()(randomBytes(8))) {}

void Service::reset(Time now) {
  management_.emplace(accounts_, settings_.azure);
  vaults_ = vault::Vaults(settings_.keyVaults, now);
}

/// A program that names its production account gets the home account, unless one has that name.
BatchAccount& Service::addressee(const Request& request, BatchAccount& listener) const {
  if (!settings_.intercept) return listener;
  const auto name = accountOfAzureHost(request.header("Host").value_or(""));
  BatchAccount* named = name ? accounts_.find(*name) : nullptr;
  return named != nullptr ? *named : listener;
}

void Service::handle(const Request& request, BatchAccount& listener, Reply reply) {
  BatchAccount& account = addressee(request, listener);
  const std::uint64_t idBits = requestIds_();
  const auto pending = std::make_shared<Pending>(
      request, account, formatGuid(idBits, requestIds_()), listener.port, std::move(reply));
  const Exchange& exchange = pending->exchange;
  if (!isControlCall(request)) {
    pending->logged = LoggedRequest{exchange.time, request.method, loggableTarget(request)};
    pending->notices = &controls_.ledger().notices;
    pending->notices->beginRequest();
  }
  try {
    dispatch(request, *pending,
             [pending](Response&& response) { pending->finish(std::move(response)); });
  } catch (const BatchError& error) {
    pending->finish(errorResponse(error, exchange));
  } catch (const std::exception& bug) {
    account.host().warn(std::string("internal error: ") + bug.what());
    pending->finish(errorResponse(BatchError(errors::internalError, bug.what()), exchange));
  }
  pending->endNotices(nullptr);
}

void Service::dispatch(const Request& request, Pending& pending, const Reply& reply) {
  const Target target = admit(request);
  if (auto answer = answerBeforePlane(request, target, pending)) {
    reply(std::move(*answer));
    return;
  }
  requireSmallBody(request);
  if (const auto name = vaultOf(request)) {
    reply(vault::handle({request, target, lower(*name), vaults_, pending.exchange.time}));
    return;
  }
  // The body is logged only from here on. A request refused above may be a misdirected one for a
  // token, with a secret in its body.
  if (pending.logged) pending.logged->body = request.body;

  if (isControlCall(request)) {
    serveControl(request, target, pending, reply);
  } else if (management::isManagementPath(target)) {
    pending.logged->operation = managementOperation(request.method, target);
    auto passed = management::isPublic(target)
                      ? reply
                      : passFaults(pending.account.host().commands(),
                                   {pending.logged->operation, request.method, target.encodedPath},
                                   pending.exchange, overloadedManagement, reply);
    if (passed)
      serveManagement(request, target, pending, pending.endingNotices(std::move(*passed)));
  } else {
    serveBatch(request, target, pending, reply);
  }
}

/// Refuses a request from a foreign origin, to a deleted account, or with a URL that is none.
Target Service::admit(const Request& request) const {
  requireOwnOrigin(request, settings_.allowedHosts, settings_.intercept);
  if (const auto name = accountOfAzureHost(request.header("Host").value_or(""));
      name && accounts_.wasClosed(*name) && accounts_.find(*name) == nullptr) {
    throw BatchError(errors::resourceNotFound, "The account has been deleted");
  }
  std::optional<Target> target = parseTarget(request.target);
  if (!target) throw BatchError(errors::requestUrlFailedToParse);
  return std::move(*target);
}

/// A file of the dashboard, a token, or the refusal of a credential that its plane does not take.
std::optional<Response> Service::answerBeforePlane(const Request& request, const Target& target,
                                                   const Pending& pending) const {
  const Exchange& exchange = pending.exchange;
  if (isControlCall(request)) {
    if (auto file = serveDashboard(request, target, settings_.dashboard)) return file;
    if (!settings_.authenticate || control::isPublic(target)) return std::nullopt;
    return gate_.checkControl(request, target, exchange);
  }
  const identity::Directory directory{accounts_, *management_, settings_.identityRole};
  const Knock knock{request, target, exchange, pending.account, directory, settings_.wallClock()};
  if (vaultOf(request)) {
    // Even with authentication off, a request without a token is challenged, because clients send
    // their body only after a challenge.
    if (!settings_.authenticate && request.credential("Bearer ")) return std::nullopt;
    return gate_.checkVault(knock);
  }
  if (auto token = identity::handle({request, target, exchange.base, issuer_, directory,
                                     knock.wallClock, settings_.authenticate})) {
    return token;
  }
  if (!settings_.authenticate) return std::nullopt;
  if (!management::isManagementPath(target)) return gate_.checkBatch(knock);
  if (management::isPublic(target)) return std::nullopt;
  return gate_.checkManagement(knock);
}

void Service::serveControl(const Request& request, const Target& target, const Pending& pending,
                           const Reply& reply) {
  // These answers end up in CI's output and in bug reports.
  const Reply answer = [this, reply](Response response) {
    if (response.stream) readIntoBody(response);
    response.body =
        withoutValues(issuer_.hideSecretsIn(std::move(response.body)), vaults_.values());
    reply(std::move(response));
  };
  control::handle({request, target, pending.exchange, pending.account.watchedHost(), controls_,
                   control::isLeaseCall(target) ? reply : answer});
}

void Service::serveManagement(const Request& request, const Target& target, const Pending& pending,
                              const Reply& reply, StorageTurn turn) {
  Response response = management_->handle(request, target, pending.exchange, &turn);
  if (!turn.errand) {
    reply(std::move(response));
    return;
  }
  // `reply` keeps `pending` alive.
  pending.account.host().storage().runErrand(
      *turn.errand, [this, request, target, &pending, reply](StorageOutcome outcome) {
        serveManagement(request, target, pending, reply, {.outcome = std::move(outcome)});
      });
}

void Service::serveBatch(const Request& request, const Target& target, Pending& pending,
                         const Reply& reply) const {
  batch::Call call{request, target, pending.exchange, pending.account.host(),
                   settings_.azure.strictImages};
  const batch::Operation& operation = batch::route(call);
  pending.logged->operation = operation.name;
  if (!pending.hasFaults()) return batch::run(operation, call, reply);
  auto passed = passFaults(call.commands(), {operation.name, request.method, target.encodedPath},
                           pending.exchange, overloadedBatch, reply);
  if (passed) batch::run(operation, call, pending.endingNotices(std::move(*passed)));
}

void Service::addCredential(Request& request) const {
  const std::optional<Target> target = parseTarget(request.target);
  if (!target) return;
  const BatchAccount& home = accounts_.home();
  const Time wallClock = settings_.wallClock();
  const auto addToken = [&](std::string_view audience) {
    const std::string token = issuer_.issue({.audience = std::string(audience)}, wallClock);
    request.headers.push_back({"Authorization", "Bearer " + token});
  };
  if (isControlCall(request)) {
    request.headers.push_back({"Authorization", "Bearer " + settings_.key});
  } else if (vaultOf(request)) {
    addToken(identity::vaultAudience);
  } else if (management::isManagementPath(*target)) {
    addToken(identity::managementAudience);
  } else if (!acceptsSharedKey(home) ||
             (home.takesEntraTokens && mayDescribePool(request, *target))) {
    addToken(identity::batchAudience);
  } else {
    home.key(0).sign(request, wallClock);
  }
}

}  // namespace batchite::api
