#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "api/batch/service_log.hpp"
#include "api/control/call.hpp"
#include "api/control/explanations.hpp"
#include "api/control/query.hpp"
#include "api/http/secrets.hpp"
#include "base/json/strict.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/rest.hpp"

namespace batchite::api::control {
namespace {

using scheduler::Change;
using scheduler::DiagnosticEvent;

constexpr std::size_t maxEntriesPerAnswer = 1000;
constexpr std::size_t maxExplanationsPerWait = 5;
constexpr auto usualRestTimeout = std::chrono::seconds(30);

/// An entry's members that a query can match, each with a glob.
NameValues columnsOf(const Change& change) {
  return {{"kind", std::string(nameOf(change.kind))},
          {"owner", change.owner},
          {"id", change.id},
          {"event", std::string(change.event)},
          {"detail", change.detail}};
}

NameValues columnsOf(const LoggedRequest& request) {
  return {{"method", request.method},
          {"target", request.target},
          {"operation", std::string(request.operation)},
          {"status", std::to_string(request.status)},
          {"error", request.note}};
}

NameValues columnsOf(const DiagnosticEvent& event) {
  return batch::columnsOfEvent(event);
}

void writeEntry(JsonWriter& json, const DiagnosticEvent& event, const std::string& accountId) {
  batch::writeDiagnosticEvent(json, event, accountId);
}

void writeEntry(JsonWriter& json, const Change& change) {
  for (const auto& [name, value] : columnsOf(change)) {
    if (!value.empty()) json.member(name, value);
  }
}

void writeEntry(JsonWriter& json, const LoggedRequest& request) {
  json.member("method", request.method).member("target", request.target);
  if (!request.operation.empty()) json.member("operation", request.operation);
  // The log ends up in CI output and bug reports, so it shows no more than Azure's answers would.
  if (!request.body.empty()) json.member("body", withoutSecrets(request.body));
  json.member("status", request.status);
  if (!request.note.empty()) json.member("error", request.note);
}

template <class Entry>
JsonWriter& writeNumbered(JsonWriter& json, const BoundedLog<Entry>& log, std::uint64_t number,
                          const auto&... options) {
  const Entry& entry = log.at(number);
  writeEntry(json.beginObject().member("number", number).member("time", entry.time), entry,
             options...);
  return json.endObject();
}

/// Reads on through one log, for the entries that a query asks for.
template <class Entry>
class LogReader {
 public:
  LogReader(const BoundedLog<Entry>& log, const NameValues& query) : log_(log) {
    for (const auto& [name, value] : query) readParameter(name, value);
    cursor_ = std::min(cursor_, log.last());
  }

  [[nodiscard]] Duration wait() const { return wait_; }

  /// Moves up to the next match, if there is one yet.
  bool findMatch() {
    cursor_ = std::max(cursor_, log_.forgotten());
    if (cursor_ < log_.dropped())
      missed_ += log_.dropped() - std::exchange(cursor_, log_.dropped());
    while (cursor_ < log_.last() && !matches(log_.at(cursor_ + 1))) ++cursor_;
    return cursor_ < log_.last();
  }

  Response answer(const auto&... options) {
    JsonWriter json;
    json.beginObject().key("value").beginArray();
    for (std::size_t count = 0; findMatch() && count < maxEntriesPerAnswer; ++count) {
      writeNumbered(json, log_, ++cursor_, options...);
    }
    json.endArray().member("next", cursor_).member("more", cursor_ < log_.last());
    return jsonAnswer(json.member("missed", missed_).endObject());
  }

 private:
  void readParameter(const std::string& name, const std::string& value) {
    if (name == "after") {
      const auto number = parseNumber<std::uint64_t>(value);
      if (!number) throw invalidQueryValue(name, value, "It must be an entry's number");
      cursor_ = *number;
    } else if (name == "wait") {
      wait_ = parseDuration(value).value_or(forever);
      if (wait_ < Duration::zero() || wait_ > longestWait) {
        throw invalidQueryValue(name, value,
                                "It must be a duration of up to " + formatDuration(longestWait));
      }
    } else if (findNoCase(columnsOf(Entry{}), name)) {
      globs_.push_back({name, value});
    } else {
      std::string reason = "This log takes after, wait";
      for (const NameValue& column : columnsOf(Entry{})) reason += ", " + column.name;
      throw invalidQueryValue(name, value, reason);
    }
  }

  [[nodiscard]] bool matches(const Entry& entry) const {
    const NameValues columns = globs_.empty() ? NameValues() : columnsOf(entry);
    return std::ranges::all_of(globs_, [&](const NameValue& glob) {
      return scheduler::matchesGlob(glob.value, *findNoCase(columns, glob.name));
    });
  }

  const BoundedLog<Entry>& log_;
  NameValues globs_;
  Duration wait_{};
  std::uint64_t cursor_ = 0;
  std::uint64_t missed_ = 0;
};

Response accountDeleted(const Exchange& exchange) {
  return errorResponse(BatchError(errors::resourceNotFound, "The account has been deleted"),
                       exchange);
}

template <class Entry>
void answerFromLog(const Call& call, const BoundedLog<Entry>& log, const auto&... options) {
  const auto reader = std::make_shared<LogReader<Entry>>(log, call.target.query);
  call.host.waitUntil(
      call.request, [reader] { return reader->findMatch(); }, reader->wait(),
      [reader, &host = call.host, reply = call.reply, exchange = call.exchange, options...] {
        reply(host.isClosed() ? accountDeleted(exchange) : reader->answer(options...));
      });
}

struct RestQuery {
  std::optional<std::string> job;
  std::optional<std::string> pool;
  Duration timeout = usualRestTimeout;

  /// A job or pool that has gone is at rest.
  [[nodiscard]] std::optional<std::string> unrest(const scheduler::Account& account) const {
    if (job) {
      const auto found = account.jobs.find(*job);
      return found != account.jobs.end() ? scheduler::unrest(found->second) : std::nullopt;
    }
    if (pool) {
      const auto found = account.pools.find(*pool);
      return found != account.pools.end() ? scheduler::unrest(account, found->second)
                                          : std::nullopt;
    }
    return scheduler::unrest(account);
  }

  [[nodiscard]] bool holds(const scheduler::Account& account) const {
    // Look at the pools first: they are few, while there may be thousands of ended jobs.
    const auto isBusy = [&](const auto& entry) {
      return scheduler::unrest(account, entry.second).has_value();
    };
    return (job || pool || std::ranges::none_of(account.pools, isBusy)) && !unrest(account);
  }

  /// Explains why the subject is not at rest.
  [[nodiscard]] scheduler::Explanations explain(const scheduler::Account& account) const {
    if (job) return scheduler::explain(account, account.jobs.at(*job));
    return scheduler::explainUnrest(account, pool ? &account.pools.at(*pool) : nullptr);
  }
};

RestQuery readRestQuery(const Call& call) {
  RestQuery query;
  if (call.request.body.empty()) return query;
  using It = const JsonField&;
  const std::vector<JsonField::Key> keys{
      {"job", [&](It it) { query.job = it.text(); }},
      {"pool",
       [&](It it) {
         if (query.job) it.refuse("give a job or a pool, not both");
         query.pool = it.text();
       }},
      {"timeout",
       [&](It it) {
         query.timeout = it.duration();
         if (query.timeout > longestWait) it.expected("at most " + formatDuration(longestWait));
       }},
  };
  readStrictJson(call.request.body, [&](It body) { body.readObject(keys); });
  if (query.job) findOrRefuse(call.host.account().jobs, *query.job, errors::jobNotFound);
  if (query.pool) findOrRefuse(call.host.account().pools, *query.pool, errors::poolNotFound);
  return query;
}

void answerWait(WatchedHost& host, const RestQuery& query, const Exchange& exchange,
                const Reply& reply) {
  if (host.isClosed()) {
    reply(accountDeleted(exchange));
    return;
  }
  const auto unrest = query.unrest(host.account());
  if (!unrest) {
    reply(objectWith("now", host.account().now()));
    return;
  }
  if (const std::string cause = host.whyStopped(); !cause.empty()) {
    reply(errorResponse(BatchError(errors::internalError, cause), exchange));
    return;
  }
  scheduler::Explanations explanations = query.explain(host.account());
  if (explanations.size() > maxExplanationsPerWait) explanations.resize(maxExplanationsPerWait);
  const auto timedOut = [unrest, exchange](const scheduler::Explanations& explained) {
    std::string reason = *unrest + '.';
    for (const scheduler::Explanation& explanation : explained)
      reason += ' ' + inOneLine(explanation);
    return errorResponse(BatchError(errors::waitTimedOut, reason), exchange);
  };
  answerWithErrorOutput(host, std::move(explanations), timedOut, reply);
}

}  // namespace

void listEvents(const Call& call) {
  answerFromLog(call, call.host.journal().events);
}

void listDiagnostics(const Call& call) {
  answerFromLog(call, call.host.journal().diagnostics, call.host.resourceId());
}

void listRequests(const Call& call) {
  answerFromLog(call, call.host.journal().requests);
}

void waitForRest(const Call& call) {
  const RestQuery query = readRestQuery(call);
  WatchedHost& host = call.host;
  const auto atRest = [&host, query, seen = std::optional<std::uint64_t>()]() mutable {
    return std::exchange(seen, host.revision()) != host.revision() && query.holds(host.account());
  };
  host.waitUntil(call.request, atRest, query.timeout,
                 [&host, query, reply = call.reply, exchange = call.exchange] {
                   answerWait(host, query, exchange, reply);
                 });
}

}  // namespace batchite::api::control
