#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "api/ports/accounts.hpp"
#include "emulator/engine/hosted_account.hpp"
#include "emulator/persistence/roster.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {

/// Opens, empties and closes an emulator's accounts.
class HostedAccounts final : public api::Accounts {
 public:
  /// Opens the home account. Throws `std::runtime_error` if it cannot listen.
  explicit HostedAccounts(Facilities shared);
  /// Ends all tasks. Call it after the loop has stopped.
  ~HostedAccounts() override;

  api::BatchAccount& home() override { return home_->identity(); }
  api::BatchAccount* find(std::string_view name) override;
  [[nodiscard]] bool wasClosed(std::string_view name) const override {
    return closedNames_.contains(name);
  }
  api::BatchAccount& open(const std::string& name) override;
  void close(api::BatchAccount& account) override;

  [[nodiscard]] const Facilities& shared() const { return shared_; }
  [[nodiscard]] HostedAccount& hostedHome() const { return *home_; }
  [[nodiscard]] const ById<std::shared_ptr<HostedAccount>>& all() const { return all_; }
  [[nodiscard]] const std::set<std::string, LessNoCase>& closedNames() const {
    return closedNames_;
  }
  /// Whether `holds` is true of some account's records.
  [[nodiscard]] bool any(const auto& holds) const {
    return std::ranges::any_of(all_,
                               [&](const auto& entry) { return holds(entry.second->records()); });
  }
  /// Whether `NodeHost::isStoring` holds for any account.
  [[nodiscard]] bool isStoring() const {
    return std::ranges::any_of(all_, [](const auto& entry) { return entry.second->isStoring(); });
  }

  /// Ends all tasks, and leaves just the accounts of `roster`, empty.
  void beginAgain(const Roster& roster);
  /// How often that has been done.
  [[nodiscard]] std::uint64_t resets() const { return resets_; }
  /// Whether the state from before is still being destroyed, on another thread.
  [[nodiscard]] bool isDisposing() const { return disposals_ > 0; }

 private:
  HostedAccount& add(const std::string& name, const std::string& key, int port);
  api::BatchAccount& reopen(const std::string& name, const std::string& key, int port);
  void dispose(std::shared_ptr<void> garbage);

  const Facilities shared_;
  std::shared_ptr<OpenConnections> connections_ = std::make_shared<OpenConnections>();
  ById<std::shared_ptr<HostedAccount>> all_;
  HostedAccount* home_;
  std::set<std::string, LessNoCase> closedNames_;
  std::uint64_t resets_ = 0;
  int disposals_ = 0;
  WorkQueue disposer_;  // Last, so that it is drained while all that it may refer to still exists.
};

}  // namespace batchite::emulator
