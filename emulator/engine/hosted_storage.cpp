#include "emulator/engine/hosted_storage.hpp"

#include <utility>

#include "api/ports/host.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {

std::string HostedStorage::linkedAccount() const {
  return options_.account ? options_.account->name : "";
}

std::string HostedStorage::packageUrl(const std::string& application,
                                      const std::string& version) const {
  return urlForOneBlob(*options_.account, packageBlobPath(account_.name(), application, version),
                       wallTime() + packageUrlLifetime);
}

void HostedStorage::runErrand(const api::PackageErrand& errand, Done done) {
  storage_.runErrand(errand, onLoop_(std::move(done)));
}

void HostedStorage::uploadText(const scheduler::OutputFile& destination, std::string text) {
  storage_.uploadText(destination, std::move(text),
                      loggingFailure(destination.path + " was not uploaded"));
}

void HostedStorage::serveTunnel(int socket) {
  storage_.serveTunnel(Descriptor(socket),
                       loggingFailure("a tunnel to " + options_.productionHost() + " broke"));
}

HostedStorage::Done HostedStorage::loggingFailure(std::string subject) {
  return onLoop_([this, subject = std::move(subject)](const api::StorageOutcome& outcome) {
    if (!outcome.failure.empty()) account_.host().warnOnce(subject + ": " + outcome.failure);
  });
}

}  // namespace batchite::emulator
