#include "emulator/cli/snapshot.hpp"

#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json/writer.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/launch.hpp"

namespace batchite::cli {

int manageSnapshot(const SnapshotArguments& arguments) {
  const auto& [port, action, file] = arguments;
  if ((action != "save" && action != "restore") || file.empty()) {
    throw std::invalid_argument("use: batchite snapshot save|restore FILE");
  }
  JsonWriter body;
  body.beginObject().member("file", std::filesystem::absolute(file).string()).endObject();
  const std::string now = callControl(port, "POST", "snapshot/" + action, body.take()).at("now");
  printNow(fmt::format("{}d the state at {}\n", action, now));
  return 0;
}

}  // namespace batchite::cli
