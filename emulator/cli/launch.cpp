#include "emulator/cli/launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "emulator/config/config_file.hpp"

namespace batchite::cli {

nlohmann::json numberOrText(const std::string& text) {
  nlohmann::json number = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (number.is_number()) return number;
  return text;
}

nlohmann::json mergeOptions(const LaunchArguments& arguments) {
  nlohmann::json options = arguments.configFile ? emulator::readConfigFile(*arguments.configFile)
                                                : nlohmann::json::object();
  if (const char* key = std::getenv("BATCHITE_KEY"); key != nullptr && *key != '\0') {
    options["key"] = key;
  }
  for (const auto& [name, text] : arguments.texts) options[name] = text;
  for (const auto& [name, text] : arguments.numbers) options[name] = numberOrText(text);
  for (const auto& [name, list] : arguments.lists) options[name] = list;
  for (const auto& [name, isOn] : arguments.switches) options[name] = isOn;
  return options;
}

Emulator launch(const nlohmann::json& options) {
  return Emulator(options.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

sigset_t holdSignals(std::initializer_list<int> signals) {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : signals) sigaddset(&held, signal);
  // Under `nohup` a hang-up is ignored, and blocking it would bring it back.
  struct sigaction hangUp{};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler == SIG_IGN) sigdelset(&held, SIGHUP);

  sigset_t blocked = held;
  sigaddset(&blocked, SIGPIPE);  // A reader of the log that goes away must not end the emulator.
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  return held;
}

std::string readyLine(const Emulator& emulator) {
  const nlohmann::json line{{"endpoint", emulator.endpoint()},
                            {"account", emulator.account()},
                            {"key", emulator.key()},
                            {"env", emulator.environment()}};
  return line.dump() + '\n';
}

void printNow(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void complain(std::string_view message) {
  std::fprintf(stderr, "batchite: %s\n", printable(message).c_str());
}

}  // namespace batchite::cli
