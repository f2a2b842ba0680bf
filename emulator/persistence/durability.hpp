#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

/// Saves an emulator's state, and holds back all that would let the outside world know of a change
/// until that is saved. All calls and callbacks are on the event loop.
class Durability {
 public:
  /// Work that goes on elsewhere keeps a copy, and answers wait until all copies have gone.
  using Hold = std::shared_ptr<void>;
  using Action = std::function<void(const Hold&)>;

  /// A commit has failed, and the changes since the one before have gone.
  struct Loss {
    std::string cause;
    bool reloaded;  ///< Memory is whole again, as it was last saved.
  };
  /// Its argument is null if all is saved.
  using Settled = std::function<void(const Loss*)>;

  virtual ~Durability() = default;

  /// Brings back the saved state. If there is none, it calls `begin` and saves the result.
  virtual void start(const std::function<void()>& begin) = 0;
  virtual void noteAdvance() = 0;
  virtual void noteReplacement() = 0;
  /// Goes back to the saved state, as if a commit had failed. Returns false if there is none.
  virtual bool abandon(std::string cause) = 0;

  /// Begins a commit if one is due. Returns when to call it again, at the latest.
  virtual RealTime review() = 0;
  /// While commits fail, nothing should happen by itself. Empty if they do not.
  [[nodiscard]] virtual std::string_view whyPaused() const = 0;
  [[nodiscard]] bool isPaused() const { return !whyPaused().empty(); }

  /// Whether an answer ever has to wait for a commit.
  [[nodiscard]] virtual bool commits() const = 0;
  /// `action` follows from changes that are not saved yet. It is dropped if they are lost.
  virtual void afterCommit(Action action) = 0;
  /// For `whenSettled`. Take it before looking at the state.
  [[nodiscard]] virtual std::uint64_t mark() const = 0;
  /// Calls `then` once all that has changed so far is saved, or some has been lost since `mark`.
  virtual void whenSettled(std::uint64_t mark, Settled then) = 0;

  // The folder that keeps an account's nodes' files. Both are empty if those are not kept.
  [[nodiscard]] virtual std::string newNodesName(const std::string& account) const = 0;
  [[nodiscard]] virtual std::string pathOfNodes(const std::string& name) const = 0;
};

/// Without the option `data`, nothing is saved and nothing waits.
class NoDurability final : public Durability {
 public:
  void start(const std::function<void()>& begin) override { begin(); }
  void noteAdvance() override {}
  void noteReplacement() override {}
  bool abandon(std::string /*cause*/) override { return false; }
  RealTime review() override { return RealTime::max(); }
  [[nodiscard]] std::string_view whyPaused() const override { return {}; }
  [[nodiscard]] bool commits() const override { return false; }
  void afterCommit(Action action) override { action({}); }
  [[nodiscard]] std::uint64_t mark() const override { return 0; }
  void whenSettled(std::uint64_t /*mark*/, Settled then) override { then(nullptr); }
  [[nodiscard]] std::string newNodesName(const std::string& /*account*/) const override {
    return {};
  }
  [[nodiscard]] std::string pathOfNodes(const std::string& /*name*/) const override { return {}; }
};

}  // namespace batchite::emulator
