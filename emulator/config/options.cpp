#include "emulator/config/options.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include <nlohmann/json.hpp>

#include "emulator/config/config_file.hpp"
#include "emulator/config/option_table.hpp"

namespace batchite::emulator {
namespace {

/// Enough for a test's tasks to wait on each other, and for every core to have work.
int usualProcessLimit() {
  return std::max(128, 2 * static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

Options parseOptions(std::string_view json) {
  const nlohmann::json document = gatherOptions(json);
  Options options;
  options.scheduler.maxProcesses = usualProcessLimit();
  std::vector<JsonField::Key> keys;
  for (const Option& option : optionTable()) {
    keys.push_back({option.key, [&](const JsonField& it) { option.read({it, option}, options); }});
  }
  JsonField(document).readObject(keys);
  options.givesTasks = document.contains("tasks");
  options.givesRules = document.contains("rules");
  if (!options.snapshot.empty() && !options.state.entries.empty()) {
    throw std::invalid_argument("snapshot and state: each says what to start from, so give one");
  }
  if (options.tlsCertificate.empty() != options.tlsKey.empty()) {
    throw std::invalid_argument("tlsCertificate and tlsKey: give both, or neither");
  }
  return options;
}

}  // namespace batchite::emulator
