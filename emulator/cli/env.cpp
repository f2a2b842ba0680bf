#include <string>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/tls/client_variables.hpp"

namespace batchite::cli {

int printEnv(const EnvArguments& arguments) {
  // This shell may trust other authorities, and have other Java options, than the server's did.
  const auto variables = emulator::tls::withTrustAndProxy(
      [&] {
        return findServing(arguments.port.value_or(defaultPort))
            .at("env")
            .get<emulator::tls::Variables>();
      },
      emulator::tls::userNetworkVariables());
  for (const auto& [name, value] : variables) {
    printNow(fmt::format("export {}='{}'\n", name, boost::replace_all_copy(value, "'", R"('\'')")));
  }
  return 0;
}

}  // namespace batchite::cli
