#include <map>
#include <stdexcept>
#include <string>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/cli/commands.hpp"
#include "emulator/cli/user_files.hpp"

namespace batchite::cli {

int printEnv(const EnvArguments& arguments) {
  const auto record = ServingRecord::find(arguments.port);
  if (!record) {
    throw std::runtime_error(fmt::format(
        "no emulator of yours is serving on port {0}; start one with: batchite serve --port {0}",
        arguments.port));
  }
  const std::map<std::string, std::string> variables = nlohmann::json::parse(*record).at("env");
  for (const auto& [name, value] : variables) {
    printNow(fmt::format("export {}='{}'\n", name, boost::replace_all_copy(value, "'", R"('\'')")));
  }
  return 0;
}

}  // namespace batchite::cli
