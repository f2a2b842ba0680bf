#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "api/control/call.hpp"
#include "api/ports/lease.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "base/json/strict.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::control {
namespace {

Lease& namedLease(const Call& call) {
  std::optional<Lease>& lease = call.emulator.lease();
  if (lease && lease->id == call.parameters.at(0)) return *lease;
  throw BatchError(errors::operationInvalidForCurrentState,
                   "This test has lost the emulator, so its result cannot be trusted. The emulator "
                   "was restarted, or the connection to it broke and another test took it.");
}

/// Resets first, because the test's faults post notices when they are removed, and those belong in
/// the test's ledger.
void resetAndEndLease(Controls& emulator) {
  emulator.reset();
  std::optional<Lease> ended = std::exchange(emulator.lease(), std::nullopt);
  if (!ended) return;
  // Keep the notices about the fresh state, and restore the rest of the emulator's own ledger.
  NoticeBoard first = emulator.ledger().notices;
  emulator.ledger() = std::move(ended->ownLedger);
  emulator.ledger().notices = std::move(first);
  if (ended->letGo) ended->letGo(objectWith("id", ended->id));
}

std::map<std::string, std::string> readTextsByName(const JsonField& object) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : object.members()) texts[name] = value.text();
  return texts;
}

}  // namespace

void beginLease(const Call& call) {
  LeaseTerms terms = call.emulator.termsFor(call.request.body);
  std::optional<Lease>& lease = call.emulator.lease();
  if (lease && !(lease->isAbandoned && lease->isAbandoned())) {
    throw BatchError(errors::operationInvalidForCurrentState,
                     "Another test is using this emulator. Run one test at a time, stop each "
                     "emulator before starting the next, or give each worker its own.");
  }
  resetAndEndLease(call.emulator);

  RunLedger& ledger = call.emulator.ledger();
  RunLedger ofTest(std::move(terms.policy), {});
  ofTest.notices = ledger.notices;
  const std::string id = encodeHex(randomBytes(16));
  lease = {id, call.request.isAbandoned, {}, std::exchange(ledger, std::move(ofTest))};
  JsonWriter json;
  json.beginObject().member("id", id).member("account", terms.account);
  call.reply(jsonAnswer(json.endObject(), 201));
}

/// Leaves the request unanswered until the lease ends, because the server would close an idle
/// connection.
void holdLease(const Call& call) {
  Lease& lease = namedLease(call);
  lease.isAbandoned = call.request.isAbandoned;
  if (const Reply earlier = std::exchange(lease.letGo, call.reply)) {
    earlier(objectWith("id", lease.id));
  }
}

void endLease(const Call& call) {
  const std::string id = namedLease(call).id;
  resetAndEndLease(call.emulator);
  call.reply(objectWith("id", id));
}

void giveEnvironment(const Call& call) {
  namedLease(call);
  RemoteClient client{.base = call.exchange.base};
  readStrictJson(call.request.body, [&](const JsonField& body) {
    body.readObject(
        {{"folder", [&](const JsonField& it) { client.folder = it.text(); }, true},
         {"variables", [&](const JsonField& it) { client.variables = readTextsByName(it); }}});
  });
  const RemoteEnvironment environment = call.emulator.environmentFor(client);
  JsonWriter json;
  json.beginObject().key("env").beginObject();
  for (const auto& [name, value] : environment.variables) json.member(name, value);
  json.endObject().key("files").beginObject();
  for (const auto& [name, bytes] : environment.files) json.member(name, encodeBase64(bytes));
  call.reply(jsonAnswer(json.endObject().endObject()));
}

/// The headers that a request would be given in-process, so that a fixture need not sign.
void giveCredential(const Call& call) {
  namedLease(call);
  Request request;
  const auto readHeaders = [&](const JsonField& it) {
    for (const auto& [name, value] : readTextsByName(it)) request.headers.push_back({name, value});
  };
  readStrictJson(call.request.body, [&](const JsonField& body) {
    body.readObject({{"method", [&](const JsonField& it) { request.method = it.text(); }, true},
                     {"target", [&](const JsonField& it) { request.target = it.text(); }, true},
                     {"headers", readHeaders}});
  });
  // The credential depends on whether there is a body, and not on its bytes.
  if (request.header("Content-Length").value_or("0") != "0") request.body = "{}";
  const std::size_t given = request.headers.size();
  call.emulator.addCredential(request);
  JsonWriter json;
  json.beginObject();
  for (const auto& [name, value] : std::span(request.headers).subspan(given)) {
    json.member(name, value);
  }
  call.reply(jsonAnswer(json.endObject()));
}

}  // namespace batchite::api::control
