#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/control/explanations.hpp"
#include "api/control/query.hpp"
#include "api/control/views/natural_order.hpp"
#include "api/control/views/page.hpp"
#include "api/control/views/views.hpp"
#include "api/http/secrets.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::api::control {
namespace {

using scheduler::Account;
using scheduler::Job;
using scheduler::Node;
using scheduler::Pool;
using scheduler::Task;

constexpr std::size_t maxListedCommandBytes = 300;
constexpr std::uint64_t maxNodesPerListedPool = 100;

void writeTiers(JsonWriter& json, std::string_view name, const scheduler::ByTier<int>& nodes) {
  json.key(name).beginObject().member("dedicated", nodes.dedicated);
  json.member("lowPriority", nodes.lowPriority).endObject();
}

void writeNodeSummary(JsonWriter& json, const Node& node) {
  json.beginObject().member("id", node.id).member("state", nameOf(node.state));
  json.member("spot", node.tier == scheduler::Tier::lowPriority)
      .member("usedSlots", node.usedSlots);
  json.key("tasks").beginArray();
  for (const Task* task : node.tasks) {
    json.beginObject().member("job", task->job->id).member("id", task->spec.id).endObject();
  }
  json.endArray().endObject();
}

/// The words on a node's tile, where they are not the state's name. `widgets.js` has them too.
std::string_view tileWordsOf(scheduler::NodeState state) {
  if (state == scheduler::NodeState::preempted) return "pre-empted";
  if (state == scheduler::NodeState::waitingForStartTask) return "in start task";
  return state == scheduler::NodeState::startTaskFailed ? "start task failed" : "";
}

std::string_view stateOf(const Pool& pool) {
  return pool.state == scheduler::PoolState::active ? nameOf(pool.allocation) : nameOf(pool.state);
}

/// The code that a list shows beside a pool or job, if any.
std::string_view troubleCodeOf(const scheduler::Explanation& why) {
  return why.outlook == scheduler::Outlook::fine ? "" : nameOf(why.code);
}

/// Ordered so that new nodes do not move the tiles of the others.
std::vector<const Node*> nodesByOrdinal(const Pool& pool) {
  std::vector<const Node*> nodes;
  nodes.reserve(pool.nodes.size());
  for (const auto& [id, node] : pool.nodes) nodes.push_back(&node);
  std::ranges::sort(nodes, {}, &Node::ordinal);
  return nodes;
}

/// Into the open object.
void writePoolSummary(JsonWriter& json, const Account& account, const Pool& pool) {
  const scheduler::PoolConfiguration& shape = pool.configuration;
  json.member("id", pool.id).member("state", stateOf(pool));
  json.member("vmSize", shape.size.name).member("coresPerNode", shape.size.cores);
  json.member("slotsPerNode", shape.slotsPerNode).member("usedSlots", pool.usedSlots);
  json.member("autoScale", pool.autoScaler.has_value());
  json.member("waitingTasks", currentPoint(account, pool).waitingTasks);
  writeTiers(json, "target", pool.target);
  writeTiers(json, "current", pool.current());
  json.key("nodeStates").beginObject();
  for (std::size_t index = 0; index < pool.counts.dedicated.byState.size(); ++index) {
    const auto state = static_cast<scheduler::NodeState>(index);
    if (pool.nodesIn(state) > 0) json.member(nameOf(state), pool.nodesIn(state));
  }
  writeExplanation(json.endObject().key("why"), scheduler::explain(account, pool).front());
}

void writePoolPage(JsonWriter& json, const Account& account, const Query& query) {
  const std::uint64_t shownNodes = query.number("nodes", maxNodesPerListedPool).value_or(0);
  ViewPage page(query, json);
  std::vector<const Pool*> pools;
  for (const auto& [id, pool] : account.pools) {
    if (page.finds({id, pool.configuration.size.name, stateOf(pool),
                    pool.autoScaler ? "autoscale" : ""}) ||
        page.finds({troubleCodeOf(scheduler::explain(account, pool).front())})) {
      pools.push_back(&pool);
    }
  }
  const auto byId = [](const Pool* a, const Pool* b) { return NaturalOrder()(a->id, b->id); };
  for (const Pool* shown : page.takeSorted(pools, byId)) {
    const Pool& pool = *shown;
    writePoolSummary(json.beginObject(), account, pool);
    if (shownNodes > 0) {
      std::vector<const Node*> nodes = nodesByOrdinal(pool);
      nodes.resize(std::min<std::size_t>(nodes.size(), shownNodes));
      json.key("nodes").beginObject().key("value").beginArray();
      for (const Node* node : nodes) writeNodeSummary(json, *node);
      json.endArray().member("total", pool.nodes.size()).endObject();
    }
    json.endObject();
  }
  page.finish();
}

/// The counts that go with `progressOf`: a job that has ended will never start its active tasks.
scheduler::TaskCounts progressCountsOf(const Job& job) {
  scheduler::TaskCounts counts = job.counts;
  if (!job.live()) counts.blocked = counts.active;
  return counts;
}

void writeProgress(JsonWriter& json, const scheduler::TaskCounts& counts) {
  json.key("tasks").beginObject().member("waiting", counts.active - counts.blocked);
  json.member("blocked", counts.blocked).member("running", counts.running);
  json.member("succeeded", counts.succeeded).member("failed", counts.failed).endObject();
}

void writeJobSummary(JsonWriter& json, const Account& account, const Job& job) {
  json.beginObject().member("id", job.id).member("state", nameOf(job.life.state));
  json.member("pool", job.poolId)
      .member("priority", job.spec.priority)
      .member("created", job.created);
  writeProgress(json, progressCountsOf(job));
  writeExplanation(json.key("why"), summarize(account, job));
  json.endObject();
}

/// Jobs with work left come first. Within each group the newest is first.
void writeJobPage(JsonWriter& json, const Account& account, const Query& query) {
  std::vector<const Job*> jobs;
  jobs.reserve(account.jobs.size());
  for (const auto& [id, job] : account.jobs) jobs.push_back(&job);
  std::ranges::sort(jobs, std::greater(), [](const Job* job) {
    return std::pair(job->live() && job->counts.active + job->counts.running > 0, job->serial);
  });
  ViewPage page(query, json);
  for (const Job* job : jobs) {
    const bool found = page.finds({job->id, job->poolId, nameOf(job->life.state)}) ||
                       page.finds({troubleCodeOf(summarize(account, *job))});
    if (found && page.takesNext()) writeJobSummary(json, account, *job);
  }
  page.finish();
}

void writeTaskSummary(JsonWriter& json, const Task& task) {
  const scheduler::Execution& execution = task.execution;
  json.beginObject().member("id", task.spec.id).member("progress", progressOf(task));
  const std::string_view command = task.spec.commandLine;
  json.member("commandLine", command.substr(0, cutBeforeWord(command, maxListedCommandBytes)));
  json.member("start", execution.start.get())
      .member("end", execution.end.get())
      .member("exitCode", execution.exitCode);
  json.member("retries", execution.retries).member("requeues", task.requeues);
  if (task.placed() || execution.start) json.member("node", task.disk->nodeId);
  json.endObject();
}

/// Into the open object.
void writeTotals(JsonWriter& json, const WatchedHost& host) {
  const Account& account = host.account();
  scheduler::TaskCounts tasks;
  for (const auto& [id, job] : account.jobs) {
    const scheduler::TaskCounts counts = progressCountsOf(job);
    tasks.active += counts.active;
    tasks.blocked += counts.blocked;
    tasks.running += counts.running;
    tasks.succeeded += counts.succeeded;
    tasks.failed += counts.failed;
  }
  writeProgress(json.member("now", account.now()), tasks);
  std::size_t nodes = 0;
  for (const auto& [id, pool] : account.pools) nodes += pool.nodes.size();
  json.member("nodes", nodes);
  if (const std::string cause = host.whyStopped(); !cause.empty()) json.member("stopped", cause);
  writeQuota(json.key("quota"), account);
}

}  // namespace

void viewStatus(const Call& call) {
  const Query query(call, {"top"});
  const Account& account = call.host.account();
  JsonWriter json;
  writeTotals(json.beginObject(), call.host);
  writePoolPage(json.key("pools"), account, query);
  writeJobPage(json.key("jobs"), account, query);
  call.reply(jsonAnswer(json.endObject()));
}

void viewTotals(const Call& call) {
  JsonWriter json;
  writeTotals(json.beginObject().member("epoch", epochOf(call)), call.host);
  call.reply(jsonAnswer(json.endObject()));
}

void viewPools(const Call& call) {
  JsonWriter json;
  writePoolPage(json, call.host.account(), Query(call, {"search", "skip", "top", "nodes"}));
  call.reply(jsonAnswer(json));
}

void viewPool(const Call& call) {
  const Query query(call, {"search", "skip", "top", "node"});
  const Account& account = call.host.account();
  const Pool& pool = poolInPath(call);
  JsonWriter json;
  writePoolSummary(json.beginObject(), account, pool);
  if (const auto& scaler = pool.autoScaler) {
    json.member("formula", scaler->settings.formula);
    if (scaler->nextRun.isSet()) json.member("nextEvaluation", scaler->nextRun.due());
  }
  const std::vector<const Node*> nodes = nodesByOrdinal(pool);
  if (const auto chosen = pool.nodes.find(query.text("node").value_or(""));
      chosen != pool.nodes.end()) {
    writeNodeSummary(json.key("chosen"), chosen->second);
    json.member("chosenIndex", std::ranges::find(nodes, &chosen->second) - nodes.begin());
  }
  ViewPage page(query, json.key("nodes"));
  for (const Node* node : nodes) {
    const std::string_view tier = node->tier == scheduler::Tier::dedicated ? "dedicated" : "spot";
    if (page.finds({node->id, nameOf(node->state), tileWordsOf(node->state), tier}) &&
        page.takesNext()) {
      writeNodeSummary(json, *node);
    }
  }
  call.reply(jsonAnswer(page.finish().endObject()));
}

void viewJobs(const Call& call) {
  JsonWriter json;
  writeJobPage(json, call.host.account(), Query(call, {"search", "skip", "top"}));
  call.reply(jsonAnswer(json));
}

void viewJob(const Call& call) {
  const Account& account = call.host.account();
  JsonWriter json;
  writeJobSummary(json, account, jobInPath(call));
  call.reply(jsonAnswer(json));
}

void viewTasks(const Call& call) {
  const Query query(call, {"search", "skip", "top", "only"});
  const auto only = query.text("only");
  if (only && std::ranges::count(progressNames, *only) == 0) {
    query.refuse("only", fmt::format("It must be one of {}", fmt::join(progressNames, ", ")));
  }
  const Job& job = jobInPath(call);
  JsonWriter json;
  ViewPage page(query, json);
  std::vector<const Task*> tasks;
  for (const auto& [id, task] : job.tasks) {
    const std::string_view progress = progressOf(task);
    if (only && progress != *only) continue;
    if (page.finds({id, task.spec.commandLine, progress})) tasks.push_back(&task);
  }
  const auto byId = [](const Task* a, const Task* b) {
    return NaturalOrder()(a->spec.id, b->spec.id);
  };
  for (const Task* task : page.takeSorted(tasks, byId)) writeTaskSummary(json, *task);
  call.reply(jsonAnswer(page.finish()));
}

void viewTask(const Call& call) {
  JsonWriter json;
  writeTaskSummary(json, taskInPath(call));
  call.reply(jsonAnswer(json));
}

}  // namespace batchite::api::control
