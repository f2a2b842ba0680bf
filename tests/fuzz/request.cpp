// Every plane's request handler, and the scheduler behind it. An input is a JSON list of steps:
// ["METHOD target", body, headers], or a number of seconds to advance the clock by. At its end,
// the state is stored and read back.

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <nlohmann/json.hpp>

#include "emulator/engine/engine.hpp"
#include "emulator/persistence/state_copy.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {
namespace {

using nlohmann::json;

// Small quotas and steps keep honest work, such as a million nodes, from looking like a hang.
constexpr std::string_view options = R"({
  "tasks": "simulated", "clock": "manual", "timing": "realistic", "startTime": "2030-01-01",
  "key": "a2V5", "logLevel": "off", "quota": {"dedicatedCores": 32, "lowPriorityCores": 32}})";
constexpr double longestStep = 1800;

api::Request requestOf(json step) {
  const auto line = step[0].get<std::string>();
  const std::size_t space = line.find(' ');
  api::Request request{line.substr(0, space), line.substr(space + 1)};
  if (!request.target.starts_with("/_batchite/") &&
      request.target.find("api-version") == std::string::npos) {
    request.target += request.target.find('?') == std::string::npos ? '?' : '&';
    request.target += "api-version=2024-07-01";
  }
  if (!step[1].is_null()) {
    request.body = step[1].is_string() ? step[1].get<std::string>() : step[1].dump();
  }
  for (const auto& [name, value] : step[2].items()) {
    if (value.is_string()) request.headers.push_back({name, value.get<std::string>()});
  }
  if (!request.header("Content-Type")) {
    request.headers.push_back({"Content-Type", "application/json"});
  }
  return request;
}

void checkAnswer(const api::Response& response) {
  require(response.status != 500 || response.note.find("fault") != std::string::npos,
          "only an injected fault gives 500, but: " + response.note);
  const auto type = response.headers.find("Content-Type").value_or("");
  if (type.starts_with("application/json") && !response.body.empty()) {
    require(json::accept(response.body), "an answer is JSON, but: " + response.body);
  }
}

/// What a database would hold after these rows.
class HeldRows final : public api::rows::RowSource {
 public:
  explicit HeldRows(const api::rows::Rows& rows) {
    for (const api::rows::Row& row : rows) {
      if (row.action != api::rows::Row::Action::put) continue;
      tables_[{row.account, std::string(row.kind)}][row.owner][row.id] = row.body;
    }
  }

  void forEach(std::string_view account, std::string_view kind, const Visit& visit) override {
    for (const auto& [owner, bodies] : tables_[{std::string(account), std::string(kind)}]) {
      for (const auto& [id, body] : bodies) visit(owner, id, body);
    }
  }

 private:
  std::map<std::pair<std::string, std::string>, ById<ById<std::string>>> tables_;
};

/// All that was accepted can be read back, or it would cost the user the whole data folder.
void restart(emulator::Engine& engine) {
  emulator::StateCopy copy(engine);
  HeldRows rows(copy.saveAll());
  copy.load(rows, copy.roster(), engine.now());
  engine.catchUp();
}

}  // namespace

void tryInput(std::string_view input) {
  const json steps = json::parse(input, nullptr, false, true);
  if (!steps.is_array()) return;

  // The loop does only what is ready, so an answer that is held back holds up nothing.
  emulator::EventLoop loop;
  emulator::Engine engine(emulator::parseOptions(options), loop);
  for (const json& step : steps) {
    if (step.is_number()) {
      const std::chrono::duration<double> by(std::clamp(step.get<double>(), 0.0, longestStep));
      engine.advance(std::chrono::duration_cast<Duration>(by), {}, [](Time) {});
      engine.catchUp();
    } else if (step.is_array() && !step.empty() && step[0].is_string()) {
      api::Request request = requestOf(step);
      // A snapshot would be a file on this machine.
      if (request.body.find("\"file\"") != std::string::npos) continue;
      engine.handleInProcess(std::move(request), checkAnswer);
    }
    loop.context().poll();
  }
  restart(engine);
  loop.context().poll();
}

}  // namespace batchite::fuzz
