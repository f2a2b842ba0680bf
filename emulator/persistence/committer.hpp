#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "emulator/persistence/database.hpp"
#include "emulator/persistence/durability.hpp"
#include "emulator/platform/event_loop.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {

/// Commits changes in groups, on a thread of its own, and holds back all that would let the outside
/// world know of a change until it is on disk. All calls and callbacks are on the event loop.
///
/// After a failure memory is reloaded, and the emulator is paused until a commit succeeds.
class Committer {
 public:
  /// The state in memory.
  class Subject {
   public:
    virtual ~Subject() = default;

    [[nodiscard]] virtual bool hasChanges() const = 0;
    virtual void takeChanges(api::rows::Rows& rows, const api::rows::AfterRow& afterRow) = 0;
    /// Ends all tasks, and goes back to what is on disk.
    virtual void reload(const std::string& cause) = 0;
    virtual void resume() = 0;
  };

  using Action = Durability::Action;

  Committer(const std::string& path, EventLoop& loop, Subject& subject);
  ~Committer();

  /// Only before the loop starts, and within `reload`.
  Database& database() { return *database_; }

  // As in `Durability`.
  void afterCommit(Action action) { next_.actions.push_back(std::move(action)); }
  [[nodiscard]] std::uint64_t mark() const { return losses_; }
  void whenSettled(std::uint64_t mark, Durability::Settled settled);
  RealTime review();
  void abandon(std::string cause);

  /// Why the last commit failed; empty if it did not.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// Whether the accounts should stand still, because their changes could not be saved.
  [[nodiscard]] bool paused() const { return unusable_ || (!failure_.empty() && !hasNews()); }

 private:
  struct Group {
    api::rows::Rows rows;
    std::vector<Action> actions;
    std::vector<std::function<void()>> waiters;
    bool onlyRetries = false;  ///< It holds only the changes that the last reload caused.
  };

  [[nodiscard]] bool hasNews() const;
  void commitSoon();
  void commit();
  void gatherRows();
  void stageRows();
  void takeBackStagedRows();
  void succeed();
  void fail(const std::string& cause);
  void reload(std::vector<std::function<void()>> waiters);
  void finish();

  EventLoop& loop_;
  Subject& subject_;
  std::optional<Database> database_;
  Group next_;
  std::optional<Group> current_;  ///< The writer thread owns its rows until it reports back.
  bool posted_ = false;
  bool unusable_ = false;  ///< Memory is not reloaded yet, as when the disk cannot be read.
  std::string failure_;
  /// Why the last failed commit failed, even if others have succeeded since.
  std::string causeOfLoss_;
  RealTime retry_;
  std::uint64_t losses_ = 0;
  std::exception_ptr stagingFailure_;  ///< Only the writer thread uses it.
  WorkQueue writer_;
};

}  // namespace batchite::emulator
