#include "emulator/engine/hosted_storage.hpp"

#include <utility>

#include "emulator/blobs/blob_urls.hpp"
#include "emulator/engine/engine.hpp"

namespace batchite::emulator {

std::string HostedStorage::linkedAccount() const {
  const auto& linked = engine_.options().storage.account;
  return linked ? linked->name : "";
}

std::string HostedStorage::packageUrl(const std::string& application,
                                      const std::string& version) const {
  return urlForOneBlob(*engine_.options().storage.account,
                       packageBlobPath(account_.identity().name(), application, version),
                       wallTime() + packageUrlLifetime);
}

void HostedStorage::runErrand(const api::PackageErrand& errand, Done done) {
  engine_.storage().runErrand(errand, onLoop(std::move(done)));
}

void HostedStorage::uploadText(const scheduler::OutputFile& destination, std::string text) {
  engine_.storage().uploadText(destination, std::move(text),
                               loggingFailure(destination.path + " was not uploaded"));
}

void HostedStorage::serveTunnel(int socket) {
  engine_.storage().serveTunnel(
      Descriptor(socket),
      loggingFailure("a tunnel to " + engine_.options().storage.productionHost() + " broke"));
}

HostedStorage::Done HostedStorage::onLoop(Done done) {
  // Both are moved on, so that a transfer's thread is never the one to destroy the account.
  return [&engine = engine_, account = account_.shared_from_this(),
          done = std::move(done)](api::StorageOutcome outcome) mutable {
    engine.loop().post([&engine, account = std::move(account), done = std::exchange(done, {}),
                        outcome = std::move(outcome)] {
      engine.catchUp();
      done(outcome);
      engine.catchUp();
    });
  };
}

HostedStorage::Done HostedStorage::loggingFailure(std::string subject) {
  return onLoop([this, subject = std::move(subject)](const api::StorageOutcome& outcome) {
    if (!outcome.failure.empty()) account_.warnOnce(subject + ": " + outcome.failure);
  });
}

}  // namespace batchite::emulator
