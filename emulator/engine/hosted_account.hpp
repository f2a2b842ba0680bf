#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/ports/accounts.hpp"
#include "api/ports/host.hpp"
#include "emulator/engine/hosted_storage.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/server/server.hpp"
#include "scheduler/account.hpp"

namespace batchite::emulator {

class Engine;

/// One account at work: its scheduler, its nodes, its logs and its port. Answers that are still to
/// come keep it alive after it is closed.
class HostedAccount final : public api::Host, public std::enable_shared_from_this<HostedAccount> {
 public:
  /// Listens at once. Throws `std::runtime_error` if it cannot.
  static std::shared_ptr<HostedAccount> open(Engine& engine, const std::string& name,
                                             const std::string& key, int port);
  /// One with no port, to try stored records out on.
  static std::shared_ptr<HostedAccount> makeDetached(Engine& engine, const std::string& name);
  /// Frees its port, and ends its tasks.
  void close();
  /// Back to the state in which it was opened, on the same port.
  void restart(const std::string& key);

  /// As `scheduler::runUntil`.
  bool runUntil(Time time, std::size_t budget);
  /// Carries out and reports what the scheduler has asked for. Returns whether a record changed.
  bool emptyOutbox();

  api::BatchAccount& identity() { return identity_; }
  NodeHost& nodes();
  [[nodiscard]] std::set<std::string> diskNames() const;

  /// Of its folder in the data folder, if there is one. `restart` gives it a new one.
  std::string nodesName;

  scheduler::Account& account() override { return *account_; }
  api::Journal& journal() override { return journal_; }
  [[nodiscard]] bool isClosed() const override { return !server_; }
  [[nodiscard]] std::uint64_t revision() const override { return revision_; }
  std::string whyStopped() override;
  api::AccountStorage& storage() override { return storage_; }
  Time wallClock() override;
  void advance(Duration by, std::function<void()> done) override;
  void reset() override;
  void saveSnapshot(const std::string& file, std::function<void(std::string)> done) override;
  void restoreSnapshot(const std::string& file) override;
  void waitUntil(const api::Request& request, std::function<bool()> condition, Duration timeout,
                 std::function<void()> done) override;
  void later(std::function<void()> work) override;
  void withFiles(api::FileWork work, api::Reply reply) override;
  void warn(std::string_view message) override;
  void warnOnce(std::string message) override;

 private:
  HostedAccount(Engine& engine, const std::string& name, const std::string& key);

  void applyOnceStored(std::vector<scheduler::Effect> effects);
  void workOnFiles(api::FileWork work, api::Reply reply);
  void onProcessEnded(const scheduler::ProcessEnded& ended);
  void addCredentials(scheduler::StartProcess& process);

  Engine& engine_;
  api::BatchAccount identity_;
  std::string logPrefix_;
  api::Journal journal_;
  HostedStorage storage_{engine_, *this};
  std::unique_ptr<scheduler::Account> account_;
  std::uint64_t revision_ = 0;
  std::optional<Server> server_;
  std::shared_ptr<NodeHost> nodes_;   ///< Made at first use.
  std::shared_ptr<void> nodesLease_;  ///< A host's reports count only while its lease lives.
};

}  // namespace batchite::emulator
