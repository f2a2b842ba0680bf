#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "api/control/explanations.hpp"
#include "api/control/query.hpp"
#include "api/control/views/views.hpp"
#include "scheduler/why/blockage.hpp"

namespace batchite::api::control {
namespace {

using scheduler::Cause;
using scheduler::Explanation;

/// One explanation, with the others that only follow from it.
struct Trouble {
  Explanation why;
  NameValues output;  ///< Whose output to read: a job and task, or a pool, node and perhaps job.
  std::vector<Explanation> consequences;
};

/// The task whose failure this is about, if any.
const scheduler::Task* failedTaskOf(const scheduler::Account& account, const Explanation& why) {
  if (why.code != Cause::failed && why.code != Cause::dependencyFailed) return nullptr;
  const scheduler::Job& job = account.jobs.at(why.job);
  const scheduler::Task& task = job.tasks.find(why.task)->second;
  if (why.code == Cause::failed) return &task;
  return scheduler::why::BlockageTracer(job).trace(task).culprit;
}

NameValues outputOf(const scheduler::Account& account, const Explanation& why) {
  if (!why.failedRun) return {};
  if (const scheduler::Task* task = failedTaskOf(account, why)) {
    return {{"job", why.job}, {"task", std::string(task->spec.id)}};
  }
  const auto pool =
      account.pools.find(why.job.empty() ? why.pool : account.jobs.at(why.job).poolId);
  if (pool == account.pools.end()) return {};
  for (const auto& [id, node] : pool->second.nodes) {
    if (node.disk->name != why.failedRun->disk) continue;
    NameValues output{{"pool", pool->second.id}, {"node", id}};
    if (why.failedRun->path != startTaskDirectory) output.push_back({"job", why.job});
    return output;
  }
  return {};
}

/// Failed tasks share an explanation if they failed in the same way.
bool failedAlike(const scheduler::Task& one, const scheduler::Task& other) {
  const scheduler::Execution& a = one.execution;
  const scheduler::Execution& b = other.execution;
  return a.failure && b.failure && a.exitCode == b.exitCode && a.failure->code == b.failure->code &&
         a.failure->advice == b.failure->advice;
}

/// The trouble that `why` only repeats or follows from, or null.
Trouble* rootOf(const scheduler::Account& account, const Explanation& why,
                std::vector<Trouble>& troubles) {
  const scheduler::Task* culprit =
      why.code == Cause::dependencyFailed ? failedTaskOf(account, why) : nullptr;
  const auto root = std::ranges::find_if(troubles, [&](const Trouble& trouble) {
    const Explanation& other = trouble.why;
    // Two jobs may each have a task t1, so only a pool's trouble can be shared between jobs.
    const bool isOfPool = other.code <= Cause::schedulingDisabled;
    if (!isOfPool && other.job != why.job) return false;
    if (culprit == nullptr) return why.cause.ends_with(other.cause);
    return other.code == Cause::failed && failedAlike(*culprit, *failedTaskOf(account, other));
  });
  return root != troubles.end() ? &*root : nullptr;
}

bool mayFollowFromAnother(const Explanation& why) {
  return why.code == Cause::dependencyFailed || why.code == Cause::dependencyPending ||
         why.code == Cause::managerFirst;
}

/// The most urgent first.
std::vector<Trouble> gatherTroubles(const scheduler::Account& account,
                                    scheduler::Explanations explanations) {
  std::ranges::stable_sort(explanations, {}, [](const Explanation& why) {
    return std::pair(why.outlook, mayFollowFromAnother(why));
  });
  std::vector<Trouble> troubles;
  for (Explanation& why : explanations) {
    if (Trouble* root = rootOf(account, why, troubles)) {
      root->consequences.push_back(std::move(why));
    } else {
      NameValues output = outputOf(account, why);
      troubles.push_back({std::move(why), std::move(output), {}});
    }
  }
  return troubles;
}

/// `why` is a copy of `trouble.why` that has the end of its stderr filled in.
void writeTrouble(JsonWriter& json, const Trouble& trouble, const Explanation& why) {
  writeExplanation(json.beginObject().key("why"), why);
  if (!trouble.output.empty()) {
    json.key("output").beginObject();
    for (const auto& [name, value] : trouble.output) json.member(name, value);
    json.endObject();
  }
  json.key("consequences").beginArray();
  for (const Explanation& consequence : trouble.consequences) writeExplanation(json, consequence);
  json.endArray().endObject();
}

}  // namespace

void viewTroubles(const Call& call) {
  const scheduler::Account& account = call.host.account();
  std::vector<Trouble> troubles =
      gatherTroubles(account, explainSubject(account, Query(call, {"job", "task", "pool"})));
  scheduler::Explanations roots;
  roots.reserve(troubles.size());
  for (const Trouble& trouble : troubles) roots.push_back(trouble.why);
  auto answer = [troubles = std::move(troubles)](const scheduler::Explanations& withStderr) {
    JsonWriter json;
    json.beginObject().key("value").beginArray();
    for (std::size_t index = 0; index < troubles.size(); ++index) {
      writeTrouble(json, troubles[index], withStderr[index]);
    }
    return jsonAnswer(json.endArray().endObject());
  };
  answerWithErrorOutput(call.host, std::move(roots), std::move(answer), call.reply);
}

}  // namespace batchite::api::control
