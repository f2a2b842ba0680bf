#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/url.hpp"
#include "base/words.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/cli/user_files.hpp"
#include "emulator/tls/client_variables.hpp"

namespace batchite::cli {
namespace {

using nlohmann::json;

constexpr const char* eventsExamples = R"(Columns: kind, owner, id, event, detail.
With --azure: operationName, id, jobId, poolId.

Example:
  batchite events --follow kind=task 'detail=Failure*')";

constexpr const char* requestsExamples = R"(Columns: method, target, operation, status, error.

Example:
  batchite requests --json 'status=4*')";

std::string describeEntry(const json& entry) {
  const auto text = [&](const char* name, std::string_view before = "",
                        std::string_view after = "") {
    return entry.contains(name)
               ? fmt::format("{}{}{}", before, entry.at(name).get<std::string>(), after)
               : "";
  };
  if (entry.contains("event")) {
    return text("time") + text("kind", " ", " ") + text("owner", "", "/") + text("id") +
           text("event", " ") + text("detail", ": ");
  }
  return text("time") + text("method", " ") + text("target", " ") + " -> " +
         entry.at("status").dump() + text("error", " ");
}

std::string queryFor(const std::vector<std::string>& matches) {
  std::string query;
  for (const std::string& match : matches) {
    const auto equals = match.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("expected COLUMN=GLOB, not '" + match + "'");
    }
    query += '&' + percentEncode(match.substr(0, equals)) + '=' +
             percentEncode(match.substr(equals + 1));
  }
  return query;
}

int printLog(CommandLine& line, std::string log) {
  std::vector<std::string> matches;
  bool follow = false;
  bool printsJson = false;
  line.add("MATCH", "COLUMN=GLOB", "Only entries that match", matches);
  ControlClient client(line);
  line.addToggle("-f,--follow", "Go on printing new entries", follow);
  line.addToggle("--json", "One line of JSON for each", printsJson);
  bool azure = false;
  if (log == "events") line.addToggle("--azure", "Azure's diagnostic events, as JSON lines", azure);
  line.parse();
  if (azure) log = "diagnostics";

  const std::string query = (follow ? "&wait=PT1M" : "") + queryFor(matches);
  for (std::uint64_t after = 0;;) {
    const json page = client.call("GET", fmt::format("{}?after={}{}", log, after, query));
    if (const std::uint64_t missed = page.at("missed"); missed > 0) {
      complain(fmt::format("{} earlier entries are no longer kept", missed));
    }
    for (json entry : page.at("value")) {
      if (azure) entry.erase("number");
      printNow((printsJson || azure ? entry.dump(-1, ' ', /*ensure_ascii=*/true)
                                    : printable(describeEntry(entry))) +
               '\n');
    }
    if (!follow && !page.at("more")) return 0;
    after = page.at("next");
  }
}

}  // namespace

int printEnv(CommandLine& line) {
  std::optional<int> port;
  line.footer("Example:\n  eval \"$(batchite env --port 10100)\"");
  line.add("--port", "N", "The port it serves on (default 10100)", port);
  line.parse();

  // This shell may trust other authorities, and have other Java options, than the server's did.
  const auto variables = emulator::tls::withTrustAndProxy(
      [&] {
        return findServing(port.value_or(defaultPort)).at("env").get<emulator::tls::Variables>();
      },
      emulator::tls::userNetworkVariables());
  for (const auto& [name, value] : variables) {
    printNow(fmt::format("export {}={}\n", name, quotedForShell(value)));
  }
  return 0;
}

int printEvents(CommandLine& line) {
  line.footer(eventsExamples);
  return printLog(line, "events");
}

int printRequests(CommandLine& line) {
  line.footer(requestsExamples);
  return printLog(line, "requests");
}

int printNotices(CommandLine& line) {
  bool printsJson = false;
  ControlClient client(line);
  line.addToggle("--json", "One line of JSON for each", printsJson);
  line.parse();

  const json answer = client.call("GET", "notices");
  for (const json& notice : answer.at("value")) {
    const auto text = [&](const char* name) { return printable(notice.value(name, "")); };
    printNow(printsJson ? notice.dump(-1, ' ', /*ensure_ascii=*/true) + '\n'
                        : fmt::format("[{}] {}: {}\n  {}\n", text("code"), text("record"),
                                      text("message"), text("cure")));
  }
  for (const json& code : answer.at("truncated")) {
    complain(fmt::format("{} has more notices than are listed", code.get<std::string>()));
  }
  return 0;
}

int waitForRest(CommandLine& line) {
  json body = json::object();
  ControlClient client(line);
  line.addText("--job", "ID", "Only this job", body, "job");
  line.addText("--pool", "ID", "Only this pool and its jobs", body, "pool");
  line.addText("--timeout", "DURATION", "(default PT30S)", body, "timeout");
  line.parse();

  client.call("POST", "wait", jsonText(body));
  return 0;
}

int advanceClock(CommandLine& line) {
  std::string by;
  line.require("DURATION", "Such as PT5M or P1D", by);
  ControlClient client(line);
  line.parse();

  printNow(client.call("POST", "clock/advance", jsonText({{"by", by}})).value("now", "") + '\n');
  return 0;
}

int resetEmulator(CommandLine& line) {
  ControlClient client(line);
  line.parse();

  printNow(client.call("POST", "reset").value("now", "") + '\n');
  return 0;
}

int manageSnapshot(CommandLine& line) {
  std::string action;
  std::string file;
  line.require("ACTION", "save or restore", action);
  line.require("FILE", "The snapshot", file);
  ControlClient client(line);
  line.parse();

  if ((action != "save" && action != "restore") || file.empty()) {
    throw std::invalid_argument("use: batchite snapshot save|restore FILE");
  }
  const std::string body = jsonText({{"file", std::filesystem::absolute(file).string()}});
  const std::string now = client.call("POST", "snapshot/" + action, body).at("now");
  printNow(fmt::format("{}d the state at {}\n", action, now));
  return 0;
}

}  // namespace batchite::cli
