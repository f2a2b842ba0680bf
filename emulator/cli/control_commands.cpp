#include "emulator/cli/control_commands.hpp"

#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "base/url.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/launch.hpp"

namespace batchite::cli {
namespace {

using nlohmann::json;

std::string bodyOf(const json& object) {
  return object.dump(-1, ' ', false, json::error_handler_t::replace);
}

void printFault(const json& fault) {
  const int strikes = fault.at("strikes");
  printNow(fmt::format("fault {}: {}, {} {}  {}\n", fault.at("id").get<int>(),
                       fault.at("state").get<std::string>(), strikes,
                       strikes == 1 ? "strike" : "strikes", fault.at("fault").dump()));
}

json faultFromFlags(const FaultArguments& arguments) {
  json fault(arguments.texts);
  fault["kind"] = arguments.action;
  for (const auto& [key, text] : arguments.numbers) fault[key] = numberOrText(text);
  if (arguments.afterWrite) fault["afterWrite"] = true;
  return fault;
}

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

}  // namespace

int manageFaults(const FaultArguments& arguments) {
  const bool removes = arguments.action == "remove";
  if (removes == arguments.id.empty()) {
    throw std::invalid_argument("use: batchite fault KIND [OPTIONS] | list | remove ID|all");
  }
  if (removes) {
    const std::string path =
        arguments.id == "all" ? "faults" : "faults/" + percentEncode(arguments.id);
    printNow(fmt::format("{} removed\n",
                         callControl(arguments.port, "DELETE", path).at("removed").get<int>()));
  } else if (arguments.action == "list") {
    const json faults = callControl(arguments.port, "GET", "faults").at("value");
    for (const json& fault : faults) printFault(fault);
    if (faults.empty()) printNow("no faults\n");
  } else {
    printFault(callControl(arguments.port, "POST", "faults", bodyOf(faultFromFlags(arguments))));
  }
  return 0;
}

int printLog(const std::string& log, const LogArguments& arguments) {
  const std::string query = (arguments.follow ? "&wait=PT1M" : "") + queryFor(arguments.matches);
  for (std::uint64_t after = 0;;) {
    const json page =
        callControl(arguments.port, "GET", fmt::format("{}?after={}{}", log, after, query));
    if (const std::uint64_t missed = page.at("missed"); missed > 0) {
      complain(fmt::format("{} earlier entries are no longer kept", missed));
    }
    for (const json& entry : page.at("value")) {
      printNow((arguments.json ? entry.dump(-1, ' ', /*ensure_ascii=*/true)
                               : printable(describeEntry(entry))) +
               '\n');
    }
    if (!arguments.follow && !page.at("more")) return 0;
    after = page.at("next");
  }
}

int waitForRest(const WaitArguments& arguments) {
  callControl(arguments.port, "POST", "wait", bodyOf(json(arguments.texts)));
  return 0;
}

int advanceClock(const AdvanceArguments& arguments) {
  const json clock =
      callControl(arguments.port, "POST", "clock/advance", bodyOf({{"by", arguments.by}}));
  printNow(clock.at("now").get<std::string>() + '\n');
  return 0;
}

int resetEmulator(std::optional<int> port) {
  printNow(callControl(port, "POST", "reset").at("now").get<std::string>() + '\n');
  return 0;
}

}  // namespace batchite::cli
