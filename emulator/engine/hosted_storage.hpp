#pragma once

#include <functional>
#include <string>

#include "api/ports/account_storage.hpp"

namespace batchite::emulator {

class Engine;
class HostedAccount;

/// One account's way to the emulator's storage. It brings the answers back to the event loop.
class HostedStorage final : public api::AccountStorage {
 public:
  HostedStorage(Engine& engine, HostedAccount& account) : engine_(engine), account_(account) {}

  [[nodiscard]] std::string linkedAccount() const override;
  [[nodiscard]] std::string packageUrl(const std::string& application,
                                       const std::string& version) const override;
  void runErrand(const api::PackageErrand& errand,
                 std::function<void(api::StorageOutcome)> done) override;
  void uploadText(const scheduler::OutputFile& destination, std::string text) override;

  /// Takes over the socket of a client that has a tunnel to the production account.
  void serveTunnel(int socket);

 private:
  using Done = std::function<void(api::StorageOutcome)>;

  /// The result may be called once, on any thread. The account lives until `done` has run.
  Done onLoop(Done done);
  Done loggingFailure(std::string subject);

  Engine& engine_;
  HostedAccount& account_;
};

}  // namespace batchite::emulator
