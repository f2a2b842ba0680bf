#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "api/ports/account_storage.hpp"
#include "api/ports/accounts.hpp"
#include "emulator/blobs/linked_storage.hpp"
#include "emulator/config/options.hpp"
#include "scheduler/account.hpp"

namespace batchite::emulator {

/// One account's way to the emulator's storage.
class HostedStorage final : public api::AccountStorage {
 public:
  using Done = LinkedStorage::Done;
  /// Wraps a callback so that any thread may call it, once. The callback then runs on the event
  /// loop, and the account lives until it has run.
  using OnLoop = std::function<Done(Done)>;

  HostedStorage(const Options& options, LinkedStorage& storage, const api::BatchAccount& account,
                OnLoop onLoop)
      : options_(options.storage),
        intercept_(options.intercept),
        storage_(storage),
        account_(account),
        onLoop_(std::move(onLoop)) {}

  [[nodiscard]] std::string linkedAccount() const override;
  [[nodiscard]] std::string holderOf(const std::string& name) const override;
  void serveOnly(std::set<std::string> names) override;
  [[nodiscard]] std::optional<api::StorageAccess> accessTo(const std::string& name) const override;
  [[nodiscard]] std::string whyDown() const override { return options_.live->failure(); }
  [[nodiscard]] std::string packageUrl(const std::string& application,
                                       const std::string& version) const override;
  void runErrand(const api::PackageErrand& errand, Done done) override;
  void uploadText(const scheduler::OutputFile& destination, std::string text) override;

  /// Tells a process that is about to start how old its signatures are.
  void dateSignatures(const scheduler::Account& account, scheduler::StartProcess& process) const;
  /// Lets the processes that run hear of an advance.
  void followAdvances(const scheduler::Account& account) {
    *advanced_ = account.advances.upTo(account.now());
  }

 private:
  Done loggingFailure(std::string subject);

  const StorageOptions& options_;
  const bool intercept_;
  LinkedStorage& storage_;
  const api::BatchAccount& account_;
  OnLoop onLoop_;
  std::shared_ptr<std::atomic<Duration>> advanced_ = std::make_shared<std::atomic<Duration>>();
};

}  // namespace batchite::emulator
