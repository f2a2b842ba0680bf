#include <array>
#include <csignal>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/json/strict.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/launch.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/platform/held_signals.hpp"

namespace batchite::cli {
namespace {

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
  const Emulator emulator(jsonText(options));
  printNow(readyLine(emulator));
  std::thread(stopWhenParentGoes).detach();

  stopSignals.await();
  return 0;
}

}  // namespace batchite::cli
