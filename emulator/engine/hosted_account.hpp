#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/ports/host.hpp"
#include "emulator/engine/facilities.hpp"
#include "emulator/engine/hosted_storage.hpp"
#include "emulator/engine/service_log_writer.hpp"
#include "emulator/persistence/live_state.hpp"
#include "emulator/server/server.hpp"
#include "scheduler/events.hpp"

namespace batchite::emulator {

/// One account at work: its scheduler, its nodes, its logs and its port. Answers that are still to
/// come keep it alive after it is closed, so it must belong to a `shared_ptr`.
class HostedAccount final : public api::WatchedHost,
                            public LiveAccount,
                            public std::enable_shared_from_this<HostedAccount> {
 public:
  HostedAccount(const Facilities& shared, const std::string& name, const std::string& key);

  /// Throws `std::runtime_error` if it cannot.
  void listen(int port, std::shared_ptr<OpenConnections> connections);
  /// Frees its port, and ends its tasks.
  void close();
  /// Waits a little for the diagnostic events that are still to be written.
  void finishServiceLog();
  /// Empties it, and keeps its port. Returns its old state, which can take seconds to destroy.
  [[nodiscard]] std::shared_ptr<void> restart(const std::string& key);
  /// As `scheduler::runUntil`.
  bool runUntil(Time time, std::size_t budget, scheduler::AtProcess atProcess);
  /// As `NodeHost::isStoring`.
  [[nodiscard]] bool isStoring() const;

  [[nodiscard]] const std::string& name() const override { return identity_.name(); }
  api::BatchAccount& identity() override { return identity_; }
  scheduler::Account& records() override { return *account_; }
  NodeHost& nodes() override;
  bool emptyOutbox() override;
  std::string& nodesName() override { return nodesName_; }
  void adoptDisks(std::shared_ptr<TemporaryFolder> disks) override;

  scheduler::Commands commands() override { return scheduler::Commands(*account_); }
  [[nodiscard]] const scheduler::Account& account() const override { return *account_; }
  api::Journal& journal() override { return journal_; }
  api::AccountStorage& storage() override { return storage_; }
  void inSlices(std::function<bool()> slice) override;
  void withFiles(api::FileWork work, api::Reply reply) override;
  void notice(Notice notice) override;
  void warn(std::string_view message) override;
  void warnOnce(std::string message) override;

  [[nodiscard]] std::string resourceId() const override;
  [[nodiscard]] bool isClosed() const override { return !server_; }
  [[nodiscard]] std::uint64_t revision() const override { return revision_; }
  [[nodiscard]] std::string whyStopped() const override;
  void waitUntil(const api::Request& request, std::function<bool()> condition, Duration timeout,
                 std::function<void()> done) override;

 private:
  void beginEmpty();
  void onProcessEnded(const scheduler::ProcessEnded& ended);
  void addCredentials(scheduler::StartProcess& process);
  void writeServiceLog(const std::vector<scheduler::DiagnosticEvent>& events);
  void applyOnceSaved(std::vector<scheduler::Effect> effects);
  void workOnFiles(api::FileWork work, api::Reply reply);
  HostedStorage::Done onLoop(HostedStorage::Done done);

  const Facilities& shared_;
  api::BatchAccount identity_;
  std::string logPrefix_;
  std::string nodesName_;
  std::shared_ptr<TemporaryFolder> restoredFolder_;  ///< On its way to `nodes_`.
  api::Journal journal_;
  scheduler::Outbox spare_;  ///< Emptied vectors, so that the next outbox need not allocate them.
  HostedStorage storage_;
  std::unique_ptr<scheduler::Account> account_;
  std::uint64_t revision_ = 0;
  std::set<std::string> adviceGiven_;           ///< Logged only for the first run that needs it.
  std::optional<ServiceLogWriter> serviceLog_;  ///< Made at first use.
  std::optional<Server> server_;
  std::shared_ptr<NodeHost> nodes_;  ///< Made at first use.
  /// A node host's reports are ignored once its lease has gone.
  std::shared_ptr<void> nodesLease_;
};

}  // namespace batchite::emulator
