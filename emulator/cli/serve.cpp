#include <array>
#include <csignal>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/json/strict.hpp"
#include "base/text.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/launch.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/cli/user_files.hpp"
#include "emulator/cli/verdict.hpp"
#include "emulator/config/web_address.hpp"
#include "emulator/platform/held_signals.hpp"

namespace batchite::cli {
namespace {

constexpr const char* serveExamples = R"(Examples:
  batchite serve
  batchite serve --port 0 --json
  batchite serve --clock manual --timing realistic --tasks simulated
  batchite serve --config batchite.json)";

int portOf(const Emulator& emulator) {
  const std::string& endpoint = emulator.endpoint();
  return std::stoi(endpoint.substr(endpoint.rfind(':') + 1));
}

std::string banner(const Emulator& emulator, const nlohmann::json& options, bool envWorks) {
  const int port = portOf(emulator);
  const bool isLocal =
      emulator::WebAddress{.host = options.value("host", "localhost")}.isLoopback();
  const char* elsewhere =
      isLocal
          ? ""
          : "\n\nOne elsewhere, or outside this container, needs the endpoint, account and key.";
  const std::string advice =
      envWorks ? fmt::format(
                     "To point a client on the same machine at it, run this in its shell:\n\n"
                     "  eval \"$(batchite env{})\"{}",
                     port == defaultPort ? "" : fmt::format(" --port {}", port), elsewhere)
               : "A client needs the key: set one with BATCHITE_KEY, or see it with --json.";
  return fmt::format(
      "batchite {}, a local Azure Batch\n\n"
      "  Endpoint  {}\n"
      "  Account   {}\n"
      "  Clock     {}, with {} timing\n"
      "  Tasks     {}\n"
      "  State     {}\n\n"
      "Watch it work at\n\n"
      "  {}\n\n"
      "{}\n\n"
      "Ctrl-C stops it.\n",
      version(), emulator.endpoint(), emulator.account(), lower(options.value("clock", "skip")),
      lower(options.value("timing", "observed")), lower(options.value("tasks", "process")),
      "in " + printable(options.value("data", "memory")), emulator.dashboardUrl(), advice);
}

constexpr std::size_t maxParentOptionsBytes = 16UL * 1024 * 1024;

/// Empty at the end. It avoids stdio, whose lock a blocked reader would hold when the program
/// exits.
std::string readFromParent() {
  std::array<char, 4096> piece{};
  const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
  return {piece.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

nlohmann::json readParentOptions() {
  std::string text;
  for (std::size_t end = std::string::npos; end == std::string::npos;) {
    const std::string piece = readFromParent();
    if (piece.empty()) {
      throw std::invalid_argument("standard input ended before the NUL that follows the options");
    }
    end = piece.find('\0');
    text += std::string_view(piece).substr(0, end);
    if (text.size() > maxParentOptionsBytes) {
      throw std::invalid_argument("the options are over 16 MiB");
    }
  }
  nlohmann::json options = parseStrictJson(text);
  if (!options.is_object()) JsonField(options).expected("an object");
  return options;
}

void stopWhenParentGoes() {
  while (!readFromParent().empty()) {
  }
  kill(getpid(), SIGTERM);
}

}  // namespace

int serve(CommandLine& line) {
  bool printsJson = false;
  line.footer(serveExamples);
  nlohmann::json options = parseLaunchFlags(line, printsJson);
  options.emplace("port", defaultPort);
  options.emplace("logLevel", "info");

  // Told only once the emulator is up, so that a failure to start is one line.
  std::string folderProblem;
  try {
    if (!options.contains("key")) options["key"] = savedKey();
    if (!options.contains("tlsFolder") && !intercepts(options)) {
      options["tlsFolder"] = savedTlsFolder();
    }
  } catch (const std::runtime_error& error) {
    folderProblem =
        fmt::format("{}; what would be kept there lasts for this run only", error.what());
  }

  const emulator::HeldSignals stopSignals({SIGINT, SIGTERM, SIGHUP});
  Emulator emulator(jsonText(options));
  if (!folderProblem.empty()) complain(folderProblem);
  const std::string ready = readyLine(emulator);
  std::optional<ServingRecord> record;
  try {
    record.emplace(portOf(emulator), ready);
  } catch (const std::runtime_error& error) {
    complain(fmt::format("{}; `batchite env` will not find this emulator", error.what()));
  }
  printNow(printsJson ? ready : banner(emulator, options, record.has_value()));

  stopSignals.await();
  const Verdict verdict(emulator);
  if (!verdict.failsStrict) return 0;
  verdict.printNotices();
  return exitStrictFailure;
}

/// Runs an emulator for the program that holds the other end of standard input, and stops when that
/// closes, however the program ends. Options come first on that input, as JSON ended by a NUL,
/// which keeps a key out of the process list. The defaults are the library's, so nothing is saved.
int serveParent(CommandLine& line) {
  std::optional<std::string> configFile;
  line.footer("For fixtures. Standard input begins with options in JSON, and a NUL.");
  line.add("--config", "FILE", "More options; standard input's win", configFile);
  line.parse();

  const nlohmann::json given = readParentOptions();
  // Like the library, and unlike the other commands, it takes no key from the environment.
  nlohmann::json options = optionsFrom(configFile);
  options.update(given);

  const emulator::HeldSignals stopSignals({SIGINT, SIGTERM, SIGHUP});
  Emulator emulator(jsonText(options));
  printNow(readyLine(emulator));
  std::thread(stopWhenParentGoes).detach();

  stopSignals.await();
  const Verdict verdict(emulator);
  if (!verdict.failsStrict) {
    verdict.printNotices();
    return 0;
  }
  // The fixture makes these lines its test's failure.
  for (const std::string& notice : verdict.notices) printNow(printable(notice) + '\n');
  return exitStrictFailure;
}

}  // namespace batchite::cli
