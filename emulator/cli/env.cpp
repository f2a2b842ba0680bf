#include <optional>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/words.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/cli/user_files.hpp"
#include "emulator/tls/client_variables.hpp"

namespace batchite::cli {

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

}  // namespace batchite::cli
