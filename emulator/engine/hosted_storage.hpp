#pragma once

#include <functional>
#include <string>
#include <utility>

#include "api/ports/account_storage.hpp"
#include "api/ports/accounts.hpp"
#include "emulator/blobs/linked_storage.hpp"

namespace batchite::emulator {

/// One account's way to the emulator's storage.
class HostedStorage final : public api::AccountStorage {
 public:
  using Done = LinkedStorage::Done;
  /// Makes of a callback one that any thread may call, once. The callback then runs on the event
  /// loop, and the account lives until it has.
  using OnLoop = std::function<Done(Done)>;

  HostedStorage(const StorageOptions& options, LinkedStorage& storage,
                const api::BatchAccount& account, OnLoop onLoop)
      : options_(options), storage_(storage), account_(account), onLoop_(std::move(onLoop)) {}

  [[nodiscard]] std::string linkedAccount() const override;
  [[nodiscard]] std::string packageUrl(const std::string& application,
                                       const std::string& version) const override;
  void runErrand(const api::PackageErrand& errand, Done done) override;
  void uploadText(const scheduler::OutputFile& destination, std::string text) override;

  /// Takes over the socket of a client that has a tunnel to the production account.
  void serveTunnel(int socket);

 private:
  Done loggingFailure(std::string subject);

  const StorageOptions& options_;
  LinkedStorage& storage_;
  const api::BatchAccount& account_;
  OnLoop onLoop_;
};

}  // namespace batchite::emulator
