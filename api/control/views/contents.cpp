#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <system_error>

#include <fmt/format.h>

#include "api/batch/routes.hpp"
#include "api/control/file_text.hpp"
#include "api/control/query.hpp"
#include "api/control/views/views.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::api::control {
namespace {

constexpr std::size_t maxOutputBytesPerAnswer = 256UL << 10U;
constexpr std::array<std::string_view, 2> outputStreams{"stdout", "stderr"};

/// Leaves for the next answer a character or a CRLF that may not be whole yet.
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

}  // namespace

void viewOutput(const Call& call) {
  const Query query(call, {"attempt", "stdout", "stderr"});
  const scheduler::Job& job = jobInPath(call);
  const scheduler::Task& task =
      findOrRefuse(job.tasks, call.parameters.at(1), errors::taskNotFound);
  const scheduler::Execution& execution = task.execution;
  const bool ended = execution.end || job.life.state == scheduler::JobState::completed;
  JsonWriter json;
  json.beginObject().member("progress", progressOf(task)).member("ended", ended);
  if (!execution.start) {
    call.reply(jsonAnswer(json.endObject()));
    return;
  }

  // Each attempt begins with empty files, so an offset holds only for the one that it came from.
  const std::string attempt = fmt::format("{}-{}-{}", execution.start->time_since_epoch().count(),
                                          execution.retries, task.requeues);
  OutputQuery output{.directory = scheduler::taskFiles(task), .ended = ended};
  for (std::size_t index = 0; index < outputStreams.size(); ++index) {
    auto& from = output.from.at(index) =
        query.number(outputStreams.at(index), std::numeric_limits<std::int64_t>::max());
    if (from && query.text("attempt").value_or(attempt) != attempt) from = 0;
  }
  json.member("attempt", attempt);
  call.host.withFiles(
      [json, output, exchange = call.exchange](NodeFiles& files) mutable {
        try {
          writeOutputStreams(json, files, output);
          return jsonAnswer(json.endObject());
        } catch (const std::system_error& error) {
          return errorResponse(BatchError(errors::ioError, error.code().message()), exchange);
        }
      },
      call.reply);
}

void viewBatchResource(const Call& call) {
  Target target = call.target;
  target.segments.erase(target.segments.begin(), target.segments.begin() + 2);
  batch::Call read{call.request, target, call.exchange, call.host};
  const batch::Operation& operation = batch::route(read);
  batch::run(operation, read, call.reply);
}

}  // namespace batchite::api::control
