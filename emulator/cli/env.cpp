#include <map>
#include <string>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_client.hpp"

namespace batchite::cli {

int printEnv(const EnvArguments& arguments) {
  const std::map<std::string, std::string> variables = findServing(arguments.port).at("env");
  for (const auto& [name, value] : variables) {
    printNow(fmt::format("export {}='{}'\n", name, boost::replace_all_copy(value, "'", R"('\'')")));
  }
  return 0;
}

}  // namespace batchite::cli
