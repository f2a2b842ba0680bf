#include "api/control/call.hpp"
#include "api/control/faults_json.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/faults/faults.hpp"

namespace batchite::api::control {
namespace {

JsonWriter& writeFault(JsonWriter& json, const scheduler::Fault& fault) {
  json.beginObject().member("id", fault.id).member("state", nameOf(fault.state));
  return json.member("strikes", fault.strikes).key("fault").raw(fault.spec.json).endObject();
}

}  // namespace

void addFault(const Call& call) {
  JsonWriter json;
  readStrictJson(call.request.body, [&](const JsonField& body) {
    writeFault(json, call.host.commands().run(scheduler::addFault, readFault(body)));
  });
  call.reply(jsonAnswer(json, 201));
}

void listFaults(const Call& call) {
  JsonWriter json;
  json.beginObject().key("value").beginArray();
  for (const auto& [id, fault] : call.host.account().faults) writeFault(json, fault);
  call.reply(jsonAnswer(json.endArray().endObject()));
}

void removeFault(const Call& call) {
  const scheduler::Account& account = call.host.account();
  const std::string& id = call.parameters.at(0);
  const auto fault = account.faults.find(parseNumber<int>(id).value_or(0));
  if (fault == account.faults.end()) {
    throw BatchError(errors::resourceNotFound, "There is no fault " + id);
  }
  call.host.commands().run(scheduler::removeFault, fault->second);
  call.reply(objectWith("removed", 1));
}

void removeAllFaults(const Call& call) {
  const scheduler::Account& account = call.host.account();
  const std::size_t count = account.faults.size();
  while (!account.faults.empty())
    call.host.commands().run(scheduler::removeFault, account.faults.begin()->second);
  call.reply(objectWith("removed", count));
}

}  // namespace batchite::api::control
