#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/url.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/print.hpp"

namespace batchite::cli {
namespace {

constexpr const char* whyExamples = R"(With no job or pool, it explains all that is stuck.

Examples:
  batchite why render
  batchite why render/frame-7
  batchite why --pool spot)";

std::string whyPath(const std::optional<std::string>& subject,
                    const std::optional<std::string>& pool) {
  if (pool) return "why?pool=" + percentEncode(*pool);
  if (!subject) return "why";
  std::string_view task = *subject;
  const std::string path = "why?job=" + percentEncode(takePart(task, "/"));
  return task.empty() ? path : path + "&task=" + percentEncode(task);
}

std::string subjectOf(const nlohmann::json& explanation) {
  if (explanation.contains("pool")) return "pool " + explanation.value("pool", "");
  const std::string job = explanation.at("job");
  const auto tasks = explanation.value("tasks", std::int64_t{0});
  if (tasks == 1 && explanation.contains("task"))
    return "task " + job + '/' + explanation.value("task", "");
  return tasks > 1 ? fmt::format("{} tasks of job {}", tasks, job) : "job " + job;
}

std::string paragraphOf(const nlohmann::json& explanation) {
  std::string text;
  const auto add = [&](std::string_view indent, std::string_view line) {
    text += fmt::format("{}{}\n", indent, printable(line));
  };
  add("", fmt::format("{}: {} ({})", subjectOf(explanation), explanation.value("code", ""),
                      explanation.value("outlook", "")));
  add("  ", explanation.value("cause", ""));
  const std::string output = explanation.value("stderr", "");
  for (std::string_view rest = output; !rest.empty();) add("    stderr | ", takePart(rest, "\n"));
  if (explanation.contains("cure")) add("  ", explanation.value("cure", ""));
  return text;
}

}  // namespace

int printWhy(CommandLine& line) {
  std::optional<std::string> subject;
  std::optional<std::string> pool;
  bool printsJson = false;
  line.footer(whyExamples);
  line.add("JOB[/TASK]", "", "A job, or one of its tasks", subject);
  line.add("--pool", "ID", "A pool", pool);
  line.forbidTogether("--pool", "JOB[/TASK]");
  ControlClient client(line);
  line.addToggle("--json", "One line of JSON", printsJson);
  line.parse();

  const nlohmann::json answer = client.call("GET", whyPath(subject, pool));
  if (printsJson) {
    printNow(answer.dump(-1, ' ', /*ensure_ascii=*/true) + '\n');
    return 0;
  }
  std::string text;
  for (const nlohmann::json& explanation : answer.at("value")) {
    text += (text.empty() ? "" : "\n") + paragraphOf(explanation);
  }
  printNow(text.empty() ? "Nothing is stuck.\n" : text);
  return 0;
}

}  // namespace batchite::cli
