#include "emulator/engine/reception.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "api/http/error_response.hpp"
#include "api/management/state.hpp"
#include "base/quick_text.hpp"
#include "emulator/engine/looking.hpp"

namespace batchite::emulator {
namespace {

/// An open dashboard asks every second, which would bury all else.
LogLevel logLevelOf(const api::Request& request) {
  const bool onlyLooks = request.target.starts_with("/_batchite/") &&
                         (request.method == "GET" || request.target.ends_with("/formula"));
  return onlyLooks ? LogLevel::debug : LogLevel::info;
}

/// The 500 that replaces the answer `lost`, in the error format of the request's plane.
api::Response unsavedAnswer(const api::Response& lost, const std::string& target,
                            const std::string& cause, Time now) {
  const bool management = api::management::isManagementPath(parseTarget(target).value_or(Target()));
  const std::string reason = "The state could not be saved: " + cause;
  const std::string id(lost.headers.find("request-id").value_or(""));
  api::Response answer =
      management ? armErrorResponse(api::management::ArmError(500, "InternalServerError", reason))
                 : api::errorResponse(BatchError(errors::internalError, reason), {"", id, now});
  for (const char* name : {"Server", "Date", "request-id", "client-request-id"}) {
    if (const auto value = lost.headers.find(name)) {
      answer.headers.add({name, *value});
    }
  }
  return answer;
}

}  // namespace

/// A request whose answer may have to wait.
struct Reception::Visit {
  api::Request request;  ///< With its headers and body only if it can be served again.
  std::shared_ptr<HostedAccount> servesAgain;  ///< Null if nobody does.
  api::Reply reply;
  std::uint64_t resets = 0;  ///< As it came in.
  std::uint64_t mark = 0;    ///< The durability's, as it was served.
  api::Response response;
};

void Reception::handle(const api::Request& request, HostedAccount& listener, api::Reply reply) {
  if (request.method == "CONNECT") {
    api::Response answer = shared_.proxy.answerConnect(request);
    if (!answer.note.empty())
      shared_.log.write(LogLevel::warning, shared_.clock.now(), answer.note);
    reply(std::move(answer));
    return;
  }
  // While the accounts are behind, the alarm does the slices and a read need not wait for more.
  if (!pacer_.isBehind()) pacer_.catchUp();

  const auto isInTransition = [](const scheduler::Account& account) {
    return account.timeline.isAnyYielding();
  };
  if (accounts_.any(isInTransition) && isLook(request, shared_.access.issuer())) {
    awaitTransitions(request, listener, std::move(reply));
  } else {
    admit(request, listener, std::move(reply));
  }
}

/// So a client that looks finds every transition over, however much work that is.
void Reception::awaitTransitions(const api::Request& request, HostedAccount& listener,
                                 api::Reply reply) {
  pacer_.observe();
  const std::function<bool()> areOver = endOfInstant();
  if (areOver()) {
    admit(request, listener, std::move(reply));
    return;
  }
  const auto resume = [this, request, account = listener.shared_from_this(), reply] {
    if (account->isClosed()) return reply({.status = 0});
    admit(request, *account, reply);
  };
  // Posted, because a wait ends in the middle of a slice.
  pacer_.hold({.condition = areOver, .done = [this, resume] { shared_.loop.post(resume); }});
}

void Reception::admit(const api::Request& request, HostedAccount& listener, api::Reply reply) {
  const bool reads = request.onlyReads();
  const bool commits = shared_.durability.commits();
  const auto hasFaults = [](const scheduler::Account& account) { return !account.faults.empty(); };
  if (reads && !commits && !shared_.log.shows(logLevelOf(request)) && !accounts_.any(hasFaults) &&
      !accounts_.isStoring()) {
    // No later stage has anything to do, so the commonest request is spared a `Visit`.
    serve(request, listener, std::move(reply));
    return;
  }
  auto visit = std::make_shared<Visit>();
  visit->reply = std::move(reply);
  visit->resets = accounts_.resets();
  if (reads && commits) {
    visit->request = request;
    visit->servesAgain = listener.shared_from_this();
  } else {
    visit->request.method = request.method;
    visit->request.target = request.target;
    // Copying this is costly, and it is needed only while a fault delays the answer.
    if (accounts_.any(hasFaults)) visit->request.isAbandoned = request.isAbandoned;
  }
  serve(request, listener, replyOf(std::move(visit)));
}

void Reception::serve(const api::Request& request, HostedAccount& listener, api::Reply reply) {
  shared_.activity.add();
  service_.handle(request, listener.identity(), std::move(reply));
  // Only what changed something is a write: a client may poll with POST, or with a refused request.
  const auto changed = [](const scheduler::Account& account) {
    return !account.outbox.changes.empty();
  };
  if (accounts_.any(changed)) pacer_.noteWrite();
  if (!request.onlyReads() || !pacer_.isBehind()) pacer_.catchUp();
}

api::Reply Reception::replyOf(VisitPtr visit) {
  visit->mark = shared_.durability.mark();
  return [this, visit = std::move(visit)](api::Response&& response) {
    visit->response = std::move(response);
    awaitCommit(visit);
  };
}

/// Holds the answer until every change that it may reflect is on disk. If the commit fails, a read
/// is served once more, and any other request gets 500.
void Reception::awaitCommit(const VisitPtr& visit) {
  if (!shared_.durability.commits()) return record(visit);
  shared_.durability.whenSettled(visit->mark, [this, visit](const Durability::Loss* loss) {
    if (loss != nullptr && loss->reloaded && visit->servesAgain) {
      // Not from here, which may be in the middle of a slice.
      shared_.loop.post([this, visit, listener = std::move(visit->servesAgain)] {
        serve(visit->request, *listener, replyOf(visit));
      });
      return;
    }
    if (loss != nullptr) {
      visit->response =
          unsavedAnswer(visit->response, visit->request.target, loss->cause, shared_.clock.now());
    }
    record(visit);
  });
}

void Reception::record(const VisitPtr& visit) {
  if (const LogLevel level = logLevelOf(visit->request); shared_.log.shows(level)) {
    const std::string& note = visit->response.note;
    shared_.log.write(
        level, shared_.clock.now(),
        concatenate({visit->request.method, " ", loggableTarget(visit->request), " -> ",
                     std::to_string(visit->response.status), note.empty() ? "" : " ", note}));
  }
  awaitConsequences(visit);
}

std::function<bool()> Reception::endOfInstant() const {
  Time instant = Time::min();
  for (const auto& [name, hosted] : accounts_.all()) {
    instant = std::max(instant, hosted->records().now());
  }
  return [this, instant] {
    return shared_.durability.isPaused() || !accounts_.any([&](const scheduler::Account& account) {
      return isMidInstant(account) && account.now() <= instant;
    });
  };
}

/// Holds a write's answer until all that the write set off is done, so the next request sees that.
void Reception::awaitConsequences(const VisitPtr& visit) {
  if (visit->request.onlyReads()) return awaitMounts(visit);
  const auto areDone = [this, isOver = endOfInstant(),
                        hasReset = visit->resets != accounts_.resets()] {
    return !(hasReset && accounts_.isDisposing()) && isOver();
  };
  if (areDone()) {
    awaitMounts(visit);
  } else {
    pacer_.hold({.condition = areDone, .done = [this, visit] { awaitMounts(visit); }});
  }
}

/// A task that is killed is `completed` at once. No client learns that until its changes to blob
/// mounts are blobs, unless storage takes too long.
void Reception::awaitMounts(const VisitPtr& visit) {
  if (!accounts_.isStoring()) return awaitDelay(visit);
  pacer_.hold(
      {.condition = [this] { return !accounts_.isStoring(); },
       .deadline = std::chrono::steady_clock::now() + shared_.options.storage.transferTimeout,
       .done = [this, visit] { awaitDelay(visit); }});
}

/// A fault's delay begins once the answer is final, so what happens meanwhile does not change it.
void Reception::awaitDelay(const VisitPtr& visit) {
  if (visit->response.delay == Duration::zero()) return send(visit);
  pacer_.hold({.deadline = std::chrono::steady_clock::now() + visit->response.delay,
               .isAbandoned = visit->request.isAbandoned,
               .done = [this, visit] { send(visit); }});
}

/// A request's log lines must be written before its answer is sent. A read needs no flush here: the
/// server holds its answer until the loop has flushed the log, once for many reads.
void Reception::send(const VisitPtr& visit) {
  if (!visit->request.onlyReads()) shared_.log.flush();
  visit->reply(std::move(visit->response));
}

}  // namespace batchite::emulator
