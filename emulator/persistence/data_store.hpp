#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/persistence/committer.hpp"
#include "emulator/persistence/data_folder.hpp"
#include "emulator/persistence/durability.hpp"
#include "emulator/persistence/state_copy.hpp"
#include "emulator/platform/log.hpp"

namespace batchite::emulator {

/// Keeps an emulator's state in the folder of the option `data`.
class DataStore final : public Durability, private Committer::Subject {
 public:
  /// Locks the folder and checks its database. It does not use `state` until `start`.
  DataStore(const std::string& folder, LiveState& state, EventLoop& loop, Log& log);

  void start(const std::function<void()>& begin) override;
  void noteAdvance() override { advanced_ = true; }
  void noteReplacement() override { replaced_ = true; }
  bool abandon(std::string cause) override;
  RealTime review() override { return committer_.review(); }
  [[nodiscard]] std::string_view whyPaused() const override;
  [[nodiscard]] bool commits() const override { return true; }
  void afterCommit(Action action) override { committer_.afterCommit(std::move(action)); }
  [[nodiscard]] std::uint64_t mark() const override { return committer_.mark(); }
  void whenSettled(std::uint64_t mark, Settled then) override {
    committer_.whenSettled(mark, std::move(then));
  }
  [[nodiscard]] std::string newNodesName(const std::string& account) const override {
    return DataFolder::newNodesName(account);
  }
  [[nodiscard]] std::string pathOfNodes(const std::string& name) const override {
    return folder_.pathOfNodes(name);
  }

 private:
  [[nodiscard]] bool hasChanges() const override;
  void takeChanges(api::rows::Rows& rows, const api::rows::AfterRow& afterRow) override;
  void reload(const std::string& cause) override;
  void resume() override;

  /// Returns false if the folder holds no state.
  bool load();
  /// Brings the nodes' files in line with what was loaded.
  void tidyFolder(bool hasState);
  [[nodiscard]] bool managementChanged() const;
  void takeRoster(api::rows::Rows& rows);

  LiveState& state_;
  Log& log_;
  StateCopy copy_{state_};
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
