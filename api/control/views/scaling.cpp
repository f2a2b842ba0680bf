#include <chrono>
#include <string>

#include "api/control/views/views.hpp"
#include "base/json/strict.hpp"
#include "scheduler/autoscale/formula.hpp"
#include "scheduler/autoscale/traps.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::api::control {
namespace {

void writeActivityPoint(JsonWriter& json, const scheduler::Activity::Point& point) {
  json.beginObject().member("time", point.time).member("targetNodes", point.targetNodes);
  json.member("nodes", point.nodes).member("usableNodes", point.usableNodes);
  json.member("waitingTasks", point.waitingTasks)
      .member("runningTasks", point.runningTasks)
      .endObject();
}

/// A pool with no formula takes no samples, so its present load stands in for the last hour.
autoscale::Evaluation evaluateOnPresentLoad(const scheduler::Account& account,
                                            const scheduler::Pool& pool,
                                            const std::string& formula) {
  const autoscale::Readings present = readMetrics(account, pool);
  autoscale::SampleHistory history;
  for (Duration age = std::chrono::hours(1); age > Duration::zero();
       age -= autoscale::samplePeriod) {
    history.add(account.now() - age, present);
  }
  return autoscale::evaluate(
      formula, {account.now(), pool.target.dedicated, pool.target.lowPriority, present, &history,
                [] { return 0.5; }});
}

void writeTraps(JsonWriter& json, const std::string& formula, const autoscale::Evaluation& result) {
  const auto& error = result.error;
  json.key("warnings").beginArray();
  if (!error || (error->kind != autoscale::ErrorKind::syntax &&
                 error->kind != autoscale::ErrorKind::tooLong)) {
    for (const autoscale::Trap& trap : autoscale::findTraps(autoscale::parse(formula))) {
      const bool isTheError = error && trap.kind == autoscale::Trap::Kind::undefinedName &&
                              trap.at == autoscale::Position{error->line, error->column};
      if (isTheError) continue;
      json.beginObject().member("line", trap.at.line).member("column", trap.at.column);
      json.member("message", trap.problem).member("cure", trap.cure).endObject();
    }
  }
  json.endArray();
}

}  // namespace

void viewHistory(const Call& call) {
  const scheduler::Account& account = call.host.account();
  const scheduler::Pool& pool = poolInPath(call);
  JsonWriter json;
  json.beginObject().key("value").beginArray();
  for (const auto& point : pool.activity->points()) writeActivityPoint(json, point);
  writeActivityPoint(json, currentPoint(account, pool));
  call.reply(jsonAnswer(json.endArray().endObject()));
}

void viewFormula(const Call& call) {
  std::string formula;
  readStrictJson(call.request.body, [&](const JsonField& body) {
    body.readObject({{"formula", [&](const JsonField& it) { formula = it.text(); }, true}});
  });
  const scheduler::Account& account = call.host.account();
  const scheduler::Pool& pool = poolInPath(call);
  const autoscale::Evaluation result = pool.autoScaler
                                           ? tryFormula(account, pool, formula).evaluation
                                           : evaluateOnPresentLoad(account, pool, formula);

  JsonWriter json;
  json.beginObject();
  if (const auto& error = result.error) {
    json.key("error").beginObject().member("line", error->line).member("column", error->column);
    json.member("message", error->reason).endObject();
  } else {
    json.key("target").beginObject().member("dedicated", result.targetDedicated);
    json.member("lowPriority", result.targetLowPriority).endObject();
  }
  json.key("variables").beginArray();
  for (const auto& [name, value] : result.variables) {
    json.beginObject().member("name", name).member("value", value).endObject();
  }
  writeTraps(json.endArray(), formula, result);
  call.reply(jsonAnswer(json.endObject()));
}

}  // namespace batchite::api::control
