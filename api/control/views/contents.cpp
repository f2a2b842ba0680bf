#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "api/batch/routes.hpp"
#include "api/control/file_text.hpp"
#include "api/control/query.hpp"
#include "api/control/views/views.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/run_request.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::api::control {
namespace {

constexpr std::size_t maxOutputBytesPerAnswer = 256UL << 10U;
constexpr std::array<std::string_view, 2> outputStreams{"stdout", "stderr"};

/// Drops a UTF-8 character or a CRLF that is only half written. The next answer will have it.
void holdBackUnfinishedEnd(std::string& bytes) {
  if (bytes.ends_with('\r')) {
    bytes.pop_back();
    return;
  }
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    const auto length = static_cast<std::size_t>(
        std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back])));
    if (length == 1) continue;
    if (length > back) bytes.resize(bytes.size() - back);
    return;
  }
}

struct OutputQuery {
  scheduler::Location directory;
  std::array<std::optional<std::uint64_t>, 2> from;  ///< Empty for the last part.
  bool ended = false;
};

void writeOutputStreams(JsonWriter& json, NodeFiles& files, const OutputQuery& query) {
  for (std::size_t index = 0; index < outputStreams.size(); ++index) {
    const std::string path =
        fmt::format("{}/{}.txt", query.directory.path, outputStreams.at(index));
    FilePart part = readPart(files, {query.directory.disk, path}, query.from.at(index),
                             maxOutputBytesPerAnswer);
    const bool more = part.from + part.bytes.size() < part.size;
    if (more || !query.ended) holdBackUnfinishedEnd(part.bytes);
    json.key(outputStreams.at(index))
        .beginObject()
        .member("text", part.bytes)
        .member("from", part.from);
    json.member("next", part.from + part.bytes.size()).member("more", more).endObject();
  }
}

/// Finishes the open object. Each attempt begins with empty files, so an offset that came from
/// another attempt is replaced by 0.
void answerWithOutput(const Call& call, const Query& query, JsonWriter json,
                      const std::string& attempt, OutputQuery output) {
  for (std::size_t index = 0; index < outputStreams.size(); ++index) {
    auto& from = output.from.at(index) =
        query.number(outputStreams.at(index), std::numeric_limits<std::int64_t>::max());
    if (from && query.text("attempt").value_or(attempt) != attempt) from = 0;
  }
  json.member("attempt", attempt);
  call.host.withFiles(
      [json = std::move(json), output = std::move(output),
       exchange = call.exchange](NodeFiles& files) mutable {
        try {
          writeOutputStreams(json, files, output);
          return jsonAnswer(json.endObject());
        } catch (const std::system_error& error) {
          return errorResponse(BatchError(errors::ioError, error.code().message()), exchange);
        }
      },
      call.reply);
}

/// The start task's run on `node` or, given a `job`, its preparation task's. Null if there is none.
const scheduler::SpecialRun* specialRunOn(const scheduler::Node& node, const scheduler::Job* job) {
  if (job == nullptr) return node.startRun ? &*node.startRun : nullptr;
  const auto entry = job->nodes.find(node.id);
  return job->spec.preparation && entry != job->nodes.end() ? &entry->second.preparation : nullptr;
}

}  // namespace

void viewOutput(const Call& call) {
  const Query query(call, {"attempt", "stdout", "stderr"});
  const scheduler::Task& task = taskInPath(call);
  const scheduler::Execution& execution = task.execution;
  const bool ended = execution.end || task.job->life.state == scheduler::JobState::completed;
  JsonWriter json;
  json.beginObject().member("progress", progressOf(task)).member("ended", ended);
  if (!execution.start) {
    call.reply(jsonAnswer(json.endObject()));
    return;
  }
  // The start time cannot tell attempts apart, because the clock may stand still.
  const std::string attempt =
      fmt::format("{}-{}-{}-{}-{}", epochOf(call), task.serial, task.extras->reactivations,
                  execution.retries, task.requeues);
  answerWithOutput(call, query, std::move(json), attempt,
                   {.directory = scheduler::taskFiles(task), .ended = ended});
}

void viewNodeOutput(const Call& call) {
  const Query query(call, {"job", "attempt", "stdout", "stderr"});
  const scheduler::Node& node =
      findOrRefuse(poolInPath(call).nodes, call.parameters.at(1), errors::nodeNotFound);
  const auto jobId = query.text("job");
  const scheduler::Job* job =
      jobId ? &findOrRefuse(call.host.account().jobs, *jobId, errors::jobNotFound) : nullptr;
  const scheduler::SpecialRun* run = specialRunOn(node, job);
  JsonWriter json;
  json.beginObject();
  if (run == nullptr || !run->execution.start) {
    call.reply(jsonAnswer(json.endObject()));
    return;
  }
  if (run->cleanedUp) throw BatchError(errors::taskFilesCleanedup);
  scheduler::requireOnline(node);
  const std::string directory = job != nullptr
                                    ? scheduler::taskDirectory(*job, job->spec.preparation->id)
                                    : std::string(startTaskDirectory);
  // A node does not count its runs, so the page reads this output afresh each time.
  answerWithOutput(call, query, std::move(json), epochOf(call),
                   {.directory = {node.disk->name, directory}, .ended = !run->running()});
}

void viewBatchResource(const Call& call) {
  Target target = call.target;
  target.segments.erase(target.segments.begin(), target.segments.begin() + 2);
  batch::Call read{call.request, target, call.exchange, call.host};
  const batch::Operation& operation = batch::route(read);
  batch::run(operation, read, call.reply);
}

}  // namespace batchite::api::control
