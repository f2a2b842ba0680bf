#include "api/batch/pools/pool_output.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "api/batch/model/value.hpp"
#include "api/batch/output.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

void writeSizing(JsonWriter& json, const Pool& pool) {
  json.member("allocationState", nameOf(pool.allocation));
  json.member("allocationStateTransitionTime", pool.allocationSince);
  json.member("resizeTimeout", pool.resizeTimeout);
  if (pool.allocation == AllocationState::steady && !pool.resizeErrors.empty()) {
    json.key("resizeErrors").beginArray();
    for (const Problem& error : pool.resizeErrors) writeProblem(json, error);
    json.endArray();
  }
  json.member("currentDedicatedNodes", pool.current().dedicated);
  json.member("targetDedicatedNodes", pool.target.dedicated);
  json.member("currentLowPriorityNodes", pool.current().lowPriority);
  json.member("targetLowPriorityNodes", pool.target.lowPriority);
  json.member("enableAutoScale", pool.autoScaler.has_value());
  if (!pool.autoScaler) return;
  json.member("autoScaleFormula", pool.autoScaler->settings.formula);
  json.member("autoScaleEvaluationInterval", pool.autoScaler->settings.interval);
  if (pool.autoScaler->lastRun) {
    writeAutoScaleRun(json.key("autoScaleRun").beginObject(), *pool.autoScaler->lastRun);
    json.endObject();
  }
}

struct StateCounter {
  std::string_view name;
  Versions versions;
};

constexpr auto stateCounters = std::to_array<StateCounter>({{"creating"},
                                                            {"idle"},
                                                            {"leavingPool"},
                                                            {"offline"},
                                                            {"preempted"},
                                                            {"rebooting"},
                                                            {"reimaging"},
                                                            {"running"},
                                                            {"starting"},
                                                            {"startTaskFailed"},
                                                            {"unusable"},
                                                            {"unknown"},
                                                            {"waitingForStartTask"},
                                                            {"upgradingOS", since(v2024_02)},
                                                            {"deallocated", since(v2024_07)},
                                                            {"deallocating", since(v2024_07)}});

void writeNodeCounts(JsonWriter& json, const Call& call, const Pool& pool) {
  json.member("poolId", pool.id);
  for (const Tier tier : tiers) {
    const NodeCounts& counts = pool.counts[tier];
    json.key(tier == Tier::dedicated ? "dedicated" : "lowPriority").beginObject();
    for (const auto& [name, versions] : stateCounters) {
      const auto state = enumNamed<NodeState>(name);
      if (versions.include(call.version)) json.member(name, state ? counts[*state] : 0);
    }
    json.member("total", counts.total).endObject();
  }
}

void writePoolStatistics(JsonWriter& json, const Call& call, const Pool& pool) {
  const Account& account = call.account();
  json.key("stats").beginObject().member("url", call.base() + poolPath(pool.id) + "/stats");
  json.member("startTime", pool.created).member("lastUpdateTime", account.now());
  if (call.version < v2026_10) {
    const auto usage = account.usage.find(pool.id);
    writeUsageStatistics(json, pool.created, account.now(),
                         usage != account.usage.end()
                             ? usage->second.coreHours(pool.created, account.now()).dedicated
                             : 0);
  }
  json.endObject();
}

using PoolProperty = Filterable<Pool>;

// clang-format off
constexpr auto poolProperties = std::to_array<PoolProperty>({
    {"id", FilterKind::id, [](const Pool& p) -> FilterValue { return p.id; }},
    {"state", FilterKind::word, [](const Pool& p) -> FilterValue { return nameOf(p.state); }},
    {"allocationState", FilterKind::word, [](const Pool& p) -> FilterValue { return nameOf(p.allocation); }},
    {"vmSize", FilterKind::word, [](const Pool& p) -> FilterValue { return fromDocument(p.configuration.document)["vmSize"].text(); }},
    {"enableAutoScale", FilterKind::flag, [](const Pool& p) -> FilterValue { return p.autoScaler.has_value(); }},
    {"enableInterNodeCommunication", FilterKind::flag, [](const Pool& p) -> FilterValue { return p.configuration.interNodeCommunication; }},
    {"stateTransitionTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.stateSince; }},
    {"allocationStateTransitionTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.allocationSince; }},
    {"creationTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.created; }},
    {"lastModified", FilterKind::time, [](const Pool& p) -> FilterValue { return p.modified; }},
});

constexpr auto nodeCountProperties = std::to_array<PoolProperty>({
    {"poolId", FilterKind::exactWord, [](const Pool& p) -> FilterValue { return p.id; }},
});
// clang-format on

}  // namespace

Problem problemOf(const autoscale::FormulaError& error) {
  using Kind = autoscale::FormulaError::Kind;
  Problem problem{"AutoScalingFormulaEvaluationError",
                  "The specified auto-scaling formula has evaluation error"};
  if (error.kind == Kind::insufficientData) {
    problem = {"InsufficientSampleData",
               "Autoscale evaluation failed due to insufficient sample data"};
  } else if (error.kind == Kind::syntax || error.kind == Kind::tooLong) {
    const ErrorKind& kind = error.kind == Kind::syntax ? errors::autoScalingFormulaSyntaxError
                                                       : errors::autoScalingFormulaTooLong;
    problem = {kind.code, std::string(kind.message)};
  }
  problem.details = {{"Message", error.what()}};
  return problem;
}

void writeAutoScaleRun(JsonWriter& json, const AutoScaleRun& run) {
  json.member("timestamp", run.time).member("results", run.evaluation.results);
  if (const auto& error = run.evaluation.error) writeProblem(json.key("error"), problemOf(*error));
}

void writeUsageStatistics(JsonWriter& json, Time start, Time now, double dedicatedCoreHours) {
  constexpr double mostSeconds = 9e11;
  const double seconds = std::min(dedicatedCoreHours * 3600, mostSeconds);
  json.key("usageStats").beginObject().member("startTime", start).member("lastUpdateTime", now);
  json.member("dedicatedCoreTime", Duration(std::chrono::seconds(std::llround(seconds))));
  json.endObject();
}

void writePool(JsonWriter& json, const Call& call, const Pool& pool) {
  const std::string path = poolPath(pool.id);
  writeIdentity(json, pool.id, call.base() + path, pool.created, pool.modified);
  json.member("state", nameOf(pool.state)).member("stateTransitionTime", pool.stateSince);
  writeSizing(json, pool);

  const Value& given = fromDocument(pool.configuration.document);
  given.writeMembers(json, call.version);
  if (given["identity"] && call.version >= v2021_06) {
    json.key("identity").raw(given["identity"].text());
  }
  if (!given["certificateReferences"] && Versions{v2024_02, v2024_07}.include(call.version)) {
    json.key("certificateReferences").raw("[]");
  }
  if (!pool.nodes.empty() && Versions{v2022_10, v2024_07}.include(call.version)) {
    const std::string& wanted = given["targetNodeCommunicationMode"].text();
    json.member("currentNodeCommunicationMode", wanted == "simplified" ? "simplified" : "classic");
  }
  if (call.wantsStatistics()) writePoolStatistics(json, call, pool);
}

constexpr Listing<Pool> poolListing{"pools", writePool, poolProperties};
constexpr Listing<Pool> nodeCountListing{"poolnodecounts", writeNodeCounts, nodeCountProperties,
                                         10};

}  // namespace batchite::api::batch
