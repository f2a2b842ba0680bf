#include "api/control/control.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <utility>

#include "api/control/rules_json.hpp"
#include "api/control/views/views.hpp"
#include "api/http/route.hpp"
#include "api/ports/account_storage.hpp"
#include "base/json/strict.hpp"
#include "scheduler/account_commands.hpp"
#include "scheduler/autoscale/names.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/autoscaler.hpp"

namespace batchite::api::control {
namespace {

// The last year that the clocks of all clients, and C++'s own, can hold.
constexpr Time lastTime = std::chrono::sys_days(std::chrono::year(2262) / 1 / 1);

void health(const Call& call) {
  if (const std::string cause = call.host.storage().whyDown(); !cause.empty()) {
    Response answer = jsonAnswer(JsonWriter()
                                     .beginObject()
                                     .member("status", "storageDown")
                                     .member("message", cause)
                                     .endObject());
    answer.status = 503;
    return call.reply(std::move(answer));
  }
  const bool ready = call.host.whyStopped().empty();
  Response answer = objectWith("status", ready ? "ready" : "stopped");
  answer.status = ready ? 200 : 503;
  call.reply(std::move(answer));
}

void readClock(const Call& call) {
  call.reply(objectWith("now", call.host.account().now()));
}

void advanceClock(const Call& call) {
  Duration by{};
  const auto readStep = [&](const JsonField& field) {
    by = field.duration();
    if (after(call.host.account().now(), by) >= lastTime) field.refuse("the clock ends with 2261");
  };
  readStrictJson(call.request.body,
                 [&](const JsonField& body) { body.readObject({{"by", readStep, true}}); });
  call.emulator.advance(by, call.request.isAbandoned,
                        [reply = call.reply](Time now) { reply(objectWith("now", now)); });
}

void replaceRules(const Call& call) {
  const scheduler::Account& account = call.host.account();
  readStrictJson(call.request.body, [&](const JsonField& body) {
    call.host.commands().run(scheduler::setRules, readRules(body.json()));
  });
  call.reply(objectWith("rules", account.settings.rules.size()));
}

std::map<autoscale::Metric, double> readSetMetrics(const JsonField& body) {
  std::map<autoscale::Metric, double> metrics;
  for (const auto& [name, value] : body.members()) {
    const auto* known = std::ranges::find_if(autoscale::metricNames, [&, &name = name](auto full) {
      return equalNoCase(full, name) || equalNoCase(full.substr(1), name);
    });
    if (known == autoscale::metricNames.end()) value.refuse("no formula variable has this name");
    metrics[*autoscale::findMetric(*known)] = value.number();
  }
  return metrics;
}

void replaceMetrics(const Call& call) {
  std::map<autoscale::Metric, double> metrics;
  readStrictJson(call.request.body, [&](const JsonField& body) { metrics = readSetMetrics(body); });
  auto& pool = findOrRefuse(call.host.account().pools, call.parameters.at(0), errors::poolNotFound);
  call.host.commands().run(scheduler::setMetrics, pool, std::move(metrics));
  call.reply(objectWith("metrics", pool.setMetrics.size()));
}

void reset(const Call& call) {
  call.emulator.reset();
  readClock(call);
}

constexpr std::string_view healthPath = "/_batchite/health";

constexpr auto controlRoutes = std::to_array<Route<void (*)(const Call&)>>({
    {"GET", healthPath, health},
    {"GET", "/_batchite/clock", readClock},
    {"POST", "/_batchite/clock/advance", advanceClock},
    {"PUT", "/_batchite/rules", replaceRules},
    {"POST", "/_batchite/reset", reset},
    {"POST", "/_batchite/snapshot/save", saveSnapshot},
    {"POST", "/_batchite/snapshot/restore", restoreSnapshot},
    {"PUT", "/_batchite/pools/{}/metrics", replaceMetrics},
    {"POST", "/_batchite/faults", addFault},
    {"GET", "/_batchite/faults", listFaults},
    {"DELETE", "/_batchite/faults", removeAllFaults},
    {"DELETE", "/_batchite/faults/{}", removeFault},
    {"GET", "/_batchite/events", listEvents},
    {"GET", "/_batchite/diagnostics", listDiagnostics},
    {"GET", "/_batchite/requests", listRequests},
    {"POST", "/_batchite/wait", waitForRest},
    {"GET", "/_batchite/requests/latest", viewRequests},
    {"GET", "/_batchite/requests/entry/{}", viewRequest},
    {"GET", "/_batchite/why", explain},
    {"GET", "/_batchite/status", viewStatus},
    {"GET", "/_batchite/totals", viewTotals},
    {"GET", "/_batchite/troubles", viewTroubles},
    {"GET", "/_batchite/pools", viewPools},
    {"GET", "/_batchite/pools/{}", viewPool},
    {"GET", "/_batchite/pools/{}/nodes/{}/output", viewNodeOutput},
    {"GET", "/_batchite/pools/{}/history", viewHistory},
    {"GET", "/_batchite/pools/{}/timeline", viewTimeline},
    {"POST", "/_batchite/pools/{}/formula", viewFormula},
    {"GET", "/_batchite/jobs", viewJobs},
    {"GET", "/_batchite/jobs/{}", viewJob},
    {"GET", "/_batchite/jobs/{}/tasks", viewTasks},
    {"GET", "/_batchite/jobs/{}/tasks/{}", viewTask},
    {"GET", "/_batchite/jobs/{}/tasks/{}/output", viewOutput},
    {"GET", "/_batchite/batch/*", viewBatchResource},
    {"GET", "/_batchite/report", readReport},
    {"GET", "/_batchite/summary", readSummary},
    {"GET", "/_batchite/notices", listNotices},
    {"GET", "/_batchite/verdict", readVerdict},
    {"GET", "/_batchite/quota", readQuota},
    {"POST", "/_batchite/lease", beginLease},
    {"POST", "/_batchite/lease/{}/hold", holdLease},
    {"POST", "/_batchite/lease/{}/environment", giveEnvironment},
    {"POST", "/_batchite/lease/{}/credential", giveCredential},
    {"DELETE", "/_batchite/lease/{}", endLease},
});

}  // namespace

bool isPublic(const Target& target) {
  return target.encodedPath == healthPath;
}

bool isLeaseCall(const Target& target) {
  return target.segments.size() > 1 && target.segments[1] == "lease";
}

void handle(Call call) {
  const auto [handler, pathIsKnown] =
      findRoute(controlRoutes, call.request.method, call.target.segments, call.parameters);
  if (handler == nullptr) {
    throw BatchError(
        pathIsKnown ? errors::unsupportedHttpVerb : errors::resourceNotFound,
        "There is no control call " + call.request.method + ' ' + call.target.encodedPath);
  }
  try {
    (*handler)(call);
  } catch (const std::invalid_argument& problem) {
    throw BatchError(errors::invalidRequestBody, problem.what());
  }
}

}  // namespace batchite::api::control
