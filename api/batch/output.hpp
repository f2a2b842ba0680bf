#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "api/batch/call.hpp"
#include "base/json/writer.hpp"
#include "scheduler/records/common.hpp"

namespace batchite::api::batch {

// Parts that several kinds of record are written with.

double gibibytes(std::int64_t bytes);

std::string poolPath(std::string_view pool);
std::string nodePath(std::string_view pool, std::string_view node);
std::string jobPath(std::string_view job);
std::string taskPath(std::string_view job, std::string_view task);
std::string schedulePath(std::string_view schedule);

/// `id`, `url`, `eTag`, `lastModified` and `creationTime`.
void writeIdentity(JsonWriter& json, std::string_view id, const std::string& url, Time created,
                   Time modified);
/// The same, for a URL in parts.
void writeIdentity(JsonWriter& json, std::string_view id,
                   std::initializer_list<std::string_view> url, Time created, Time modified);

template <class State>
void writeLifecycle(JsonWriter& json, const scheduler::Lifecycle<State>& life) {
  json.member("state", nameOf(life.state)).member("stateTransitionTime", life.since);
  if (life.previous) {
    json.member("previousState", nameOf(*life.previous));
    json.member("previousStateTransitionTime", life.previousSince);
  }
}

/// A failure: with a category, and its pairs as `details`.
void writeFailure(JsonWriter& json, const scheduler::Problem& problem);
/// Any other error of a record: with its pairs under `pairsName`.
void writeProblem(JsonWriter& json, const scheduler::Problem& problem,
                  std::string_view pairsName = "values");

/// `success` or `failure`; absent until the end.
std::optional<std::string_view> resultOf(const scheduler::Execution& execution);
/// Of a start, preparation or release task: `running` or `completed`.
std::optional<std::string_view> specialStateOf(const scheduler::Execution& execution);
/// Its times and its outcome, and its retries if it can have any.
void writeExecution(JsonWriter& json, const scheduler::Execution& execution, bool retriable = true);
/// `taskRootDirectory` and its URL.
void writeTaskRoot(JsonWriter& json, const Call& call, const scheduler::Disk& disk,
                   const std::string& directory);
/// A path as the node's system spells it.
std::string nativePath(std::string path, scheduler::OperatingSystem os);

/// The members of a task's statistics or, with `totals`, of a job's, schedule's or account's.
void writeStatistics(JsonWriter& json, const Call& call, const std::string& path, Time start,
                     const scheduler::Statistics& statistics, bool totals);
/// The same as a member `stats`, if the call asks for it.
void writeStatisticsIfWanted(JsonWriter& json, const Call& call, const std::string& ownerPath,
                             Time start, const scheduler::Statistics& statistics, bool totals);

}  // namespace batchite::api::batch
