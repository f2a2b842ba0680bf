#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/url.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/print.hpp"

namespace batchite::cli {
namespace {

constexpr auto outputInterval = std::chrono::milliseconds(100);

/// Keeps line breaks and tabs. A pipe gets the same, since its other end is so often a terminal.
std::string printableLines(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of("\n\t"));
    const std::string_view separator = text.substr(part.size(), 1);
    text.remove_prefix(part.size() + separator.size());
    const bool crlf = separator == "\n" && part.ends_with('\r');
    lines.append(printable(part.substr(0, part.size() - (crlf ? 1 : 0)))).append(separator);
  }
  return lines;
}

}  // namespace

int printTaskLogs(CommandLine& line) {
  std::string subject;
  bool follow = false;
  line.require("JOB/TASK", "The task", subject);
  ControlClient client(line);
  line.addToggle("-f,--follow", "Go on until the task completes", follow);
  line.parse();

  std::string_view rest = subject;
  const std::string job = percentEncode(takePart(rest, "/"));
  const std::string task = percentEncode(rest);
  if (job.empty() || task.empty()) throw std::invalid_argument("use: batchite logs JOB/TASK [-f]");

  std::string position = "stdout=0&stderr=0";
  std::string attempt;
  std::string toldCause;
  while (true) {
    const nlohmann::json output =
        client.call("GET", fmt::format("jobs/{}/tasks/{}/output?{}", job, task, position));
    const bool last = !follow || output.at("ended");
    if (!output.contains("attempt")) {
      const nlohmann::json why =
          client.call("GET", fmt::format("why?job={}&task={}", job, task)).at("value").at(0);
      const std::string news =
          fmt::format("{} is not running. {}", subject, why.value("cause", ""));
      if (last) throw std::runtime_error(news);
      if (why.at("outlook") != "fine" &&
          std::exchange(toldCause, why.value("code", "")) != why.value("code", ""))
        complain(news);
    } else {
      const std::string previous = std::exchange(attempt, output.value("attempt", ""));
      if (!previous.empty() && previous != attempt) complain(subject + " has started again");
      const nlohmann::json& out = output.at("stdout");
      const nlohmann::json& err = output.at("stderr");
      printNow(printableLines(out.value("text", "")));
      fmt::print(stderr, "{}", printableLines(err.value("text", "")));
      position = fmt::format("attempt={}&stdout={}&stderr={}", attempt, out.at("next").dump(),
                             err.at("next").dump());
      if (out.at("more") || err.at("more")) continue;
      if (last) return 0;
    }
    std::this_thread::sleep_for(outputInterval);
  }
}

}  // namespace batchite::cli
