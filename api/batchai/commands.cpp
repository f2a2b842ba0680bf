#include "api/batchai/commands.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace batchite::api::management::batchai {
namespace {

// Nothing is mounted, so a folder that the node's jobs share stands in for the volumes.
constexpr std::string_view commonVariables =
    "export AZ_BATCHAI_MOUNT_ROOT=$AZ_BATCH_NODE_SHARED_DIR"
    " AZ_BATCHAI_JOB_MOUNT_ROOT=$AZ_BATCH_NODE_SHARED_DIR"
    " AZ_BATCHAI_JOB_TEMP=${AZ_BATCH_JOB_PREP_WORKING_DIR:-$PWD}\n";

/// One word, to bash and to Batch's own splitting of a command line.
std::string shellWord(std::string_view text) {
  std::string word = "'";
  for (const char& letter : text) word += letter == '\'' ? R"('\'')" : std::string_view(&letter, 1);
  return word + '\'';
}

/// Only a leading mount root is expanded.
std::string pathWord(std::string_view path) {
  for (const std::string_view root : {"$AZ_BATCHAI_MOUNT_ROOT", "$AZ_BATCHAI_JOB_MOUNT_ROOT"}) {
    if (path.starts_with(root)) return std::string(root) + shellWord(path.substr(root.size()));
  }
  return shellWord(path);
}

std::string directoryId(const Json& directory) {
  std::string id = requiredTextAt(directory, "id");
  if (!isSpeltWith(id, "_")) {
    throw invalidSetting(
        "id", "A directory's id names a variable, so it can hold only letters, digits and '_'");
  }
  return id;
}

}  // namespace

std::string commandLineAt(const Json& body, const std::string& path) {
  std::string script(commonVariables);
  for (const Json& input : arrayAt(body, "properties.inputDirectories")) {
    script += fmt::format("export AZ_BATCHAI_INPUT_{}={}\n", directoryId(input),
                          pathWord(requiredTextAt(input, "path")));
  }
  for (const Json& output : arrayAt(body, "properties.outputDirectories")) {
    script += fmt::format("export AZ_BATCHAI_OUTPUT_{0}=$PWD/outputs/{0}; mkdir -p outputs/{0}\n",
                          directoryId(output));
  }
  return "bash -c " + shellWord(script + requiredTextAt(body, path));
}

Json environmentAt(const Json& body, const std::string& path) {
  Json settings = Json::array();
  for (const char* list : {".environmentVariables", ".secrets"}) {
    for (const Json& variable : arrayAt(body, path + list)) {
      const std::optional<std::string> value = textAt(variable, "value");
      if (!value) {
        throw invalidSetting(path + list, "Each needs a value: no key vault is read here");
      }
      settings.push_back({{"name", requiredTextAt(variable, "name")}, {"value", *value}});
    }
  }
  return settings;
}

}  // namespace batchite::api::management::batchai
