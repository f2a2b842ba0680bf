#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "emulator/persistence/database.hpp"
#include "emulator/persistence/durability.hpp"
#include "emulator/persistence/live_state.hpp"
#include "emulator/persistence/roster.hpp"
#include "emulator/platform/temporary_folder.hpp"

namespace batchite::emulator {

/// A snapshot on its way in. Its files, which may not fit, are written beside the old ones before
/// the state is touched. Both steps block, and throw `std::runtime_error`.
class Restoration {
 public:
  /// Changes nothing that a client can see.
  Restoration(LiveState& state, const Durability& durability, Database& snapshot);

  /// Ends all tasks, and replaces all the state. Call it once.
  void apply();

 private:
  /// One account's restored files. They are removed with this object, unless the account has taken
  /// them.
  struct Files {
    Files() = default;
    Files(const Files&) = delete;
    Files& operator=(const Files&) = delete;
    ~Files();

    std::string nodesName;  ///< In a data folder.
    std::string keptPath;
    std::shared_ptr<TemporaryFolder> temporary;  ///< Without one.
    std::vector<scheduler::Location> jobFolders;
  };

  [[nodiscard]] bool keepsFilesInMemory() const;
  void fill(api::NodeFiles& disks, const std::string& account);
  void write(const std::string& account);

  LiveState& state_;
  Database& snapshot_;
  Roster roster_;
  std::map<std::string, Files, LessNoCase> files_;
};

}  // namespace batchite::emulator
