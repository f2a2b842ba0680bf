#include "api/control/explanations.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "api/control/file_text.hpp"
#include "api/control/query.hpp"
#include "base/printable.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::control {
namespace {

using scheduler::Explanation;
using scheduler::Explanations;

constexpr std::size_t maxErrorOutputBytes = 1000;

std::string errorOutputIn(NodeFiles& files, const scheduler::Location& directory) {
  try {
    FilePart end = readPart(files, {directory.disk, directory.path + "/stderr.txt"}, std::nullopt,
                            maxErrorOutputBytes);
    end.bytes.erase(end.bytes.find_last_not_of(" \r\n") + 1);
    return end.from > 0 ? "..." + end.bytes : end.bytes;
  } catch (const std::system_error& error) {
    return fmt::format("(not readable: {})", error.code().message());
  }
}

Response listOfExplanations(const Explanations& explanations) {
  JsonWriter json;
  json.beginObject().key("value").beginArray();
  for (const Explanation& explanation : explanations) writeExplanation(json, explanation);
  return jsonAnswer(json.endArray().endObject());
}

}  // namespace

Explanations explainSubject(const scheduler::Account& account, const Query& query) {
  const auto job = query.text("job");
  const auto task = query.text("task");
  if (task && !job) query.refuse("task", "A task needs its job");
  if (const auto pool = query.text("pool")) {
    if (job) query.refuse("pool", "Give a job or a pool, not both");
    return scheduler::explain(account, findOrRefuse(account.pools, *pool, errors::poolNotFound));
  }
  if (!job) return scheduler::explainStuck(account);
  const scheduler::Job& record = findOrRefuse(account.jobs, *job, errors::jobNotFound);
  if (!task) return scheduler::explain(account, record);
  return {scheduler::explain(account, findOrRefuse(record.tasks, *task, errors::taskNotFound))};
}

void writeExplanation(JsonWriter& json, const Explanation& explanation) {
  const auto optionally = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) json.member(name, text);
  };
  json.beginObject().member("code", nameOf(explanation.code));
  json.member("outlook", nameOf(explanation.outlook)).member("cause", explanation.cause);
  optionally("cure", explanation.cure);
  optionally("stderr", explanation.errorOutput);
  optionally("pool", explanation.pool);
  optionally("job", explanation.job);
  optionally("task", explanation.task);
  if (explanation.tasks > 0) json.member("tasks", explanation.tasks);
  json.endObject();
}

std::string inOneLine(const Explanation& explanation) {
  // It ends up in a test runner's report, which may go straight to a terminal.
  std::string line = fmt::format("[{}] {}", nameOf(explanation.code), printable(explanation.cause));
  if (!explanation.errorOutput.empty()) {
    line += fmt::format(" Its stderr: {:?}.", explanation.errorOutput);
  }
  return explanation.cure.empty() ? line : line + ' ' + explanation.cure;
}

void answerWithErrorOutput(Host& host, Explanations explanations,
                           std::function<Response(const Explanations&)> answer,
                           const Reply& reply) {
  if (std::ranges::none_of(explanations,
                           [](const Explanation& it) { return it.failedRun.has_value(); })) {
    reply(answer(explanations));
    return;
  }
  host.withFiles(
      [explanations = std::move(explanations),
       answer = std::move(answer)](NodeFiles& files) mutable {
        for (Explanation& explanation : explanations) {
          if (explanation.failedRun)
            explanation.errorOutput = errorOutputIn(files, *explanation.failedRun);
        }
        return answer(explanations);
      },
      reply);
}

void explain(const Call& call) {
  const Query query(call, {"job", "task", "pool"});
  if (const std::string cause = call.host.whyStopped(); !cause.empty()) {
    throw BatchError(errors::internalError, cause);
  }
  answerWithErrorOutput(call.host, explainSubject(call.host.account(), query), listOfExplanations,
                        call.reply);
}

}  // namespace batchite::api::control
