#pragma once

#include <functional>
#include <string>

#include "api/http/message.hpp"
#include "emulator/persistence/committer.hpp"
#include "emulator/persistence/data_folder.hpp"
#include "emulator/persistence/state_copy.hpp"

namespace batchite::emulator {

/// Keeps an engine's state in the folder of the option `data`. Without that there is none.
class DataStore final : private Committer::Subject {
 public:
  /// Locks the folder and checks its database. It does not yet look at the engine's accounts.
  explicit DataStore(Engine& engine);

  /// Gives the engine the folder's state. Returns false if it holds none.
  bool load();
  /// For a folder that held none. It blocks.
  void saveFirstState();

  /// The engine's state has been replaced.
  void noteReplacement() { replaced_ = true; }
  void noteAdvance() { advanced_ = true; }

  /// Holds the answer back until all that it may reflect is on disk. If that is lost, a read is
  /// served `again`, when that is given, and any other request gets 500.
  api::Reply guard(const api::Request& request, api::Reply reply,
                   std::function<void(api::Reply)> again);

  Committer& committer() { return committer_; }
  [[nodiscard]] const DataFolder& folder() const { return folder_; }

 private:
  [[nodiscard]] bool hasChanges() const override;
  void takeChanges(api::rows::Rows& rows) override;
  void reload(const std::string& cause) override;
  void resume() override;

  [[nodiscard]] bool managementChanged() const;
  void takeRoster(api::rows::Rows& rows);

  Engine& engine_;
  StateCopy copy_;
  DataFolder folder_;
  Committer committer_;
  // As last given to the committer:
  Roster roster_;
  StoredClock clock_;
  bool replaced_ = true;
  bool advanced_ = false;
  bool rosterChanged_ = false;
  bool reportedFailure_ = false;
};

}  // namespace batchite::emulator
