#include "emulator/blobs/linked_storage.hpp"

#include <exception>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "emulator/blobs/blob_tunnel.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/storage_client.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {
namespace {

constexpr std::size_t errandsPerServer = 8;
constexpr std::size_t maxBlobTunnels = 128;

/// Returns false if the answer is `otherStatus`.
bool askStorage(StorageClient& http, const char* method, const std::string& url, int otherStatus) {
  const HttpAnswer answer = http.send({.method = method, .url = url});
  if (!answer.succeeded() && answer.status != otherStatus) {
    throw std::runtime_error(summaryOf(answer));
  }
  return answer.succeeded();
}

}  // namespace

LinkedStorage::LinkedStorage(const StorageOptions& options, const tls::Keyring& keyring,
                             const api::identity::TokenIssuer& issuer)
    : options_(options),
      keyring_(keyring),
      issuer_(issuer),
      errands_(errandsPerServer),
      tunnels_(maxBlobTunnels) {}

LinkedStorage::~LinkedStorage() {
  stop_.request_stop();
}

void LinkedStorage::runErrand(const api::PackageErrand& errand, Done done) {
  const auto work = [this, errand]() -> api::StorageOutcome {
    using Kind = api::PackageErrand::Kind;
    const StorageAccount& account = *options_.account;
    StorageClient http(options_, stop_.get_token());
    if (errand.kind == Kind::reserve) {
      const std::string container =
          urlWithOwnAccess(account, packageContainerPath(errand.batchAccount, errand.application));
      askStorage(http, "PUT", withParameters(container, {{"restype", "container"}}), 409);
    }
    const std::string blob = urlWithOwnAccess(
        account, packageBlobPath(errand.batchAccount, errand.application, errand.version));
    return {.found = askStorage(http, errand.kind == Kind::find ? "HEAD" : "DELETE", blob, 404)};
  };
  post(errands_, "", work, std::move(done));
}

void LinkedStorage::uploadText(const scheduler::OutputFile& destination, std::string text,
                               Done done) {
  const auto work = [this, destination, text = std::move(text)] {
    StorageClient http(options_, stop_.get_token());
    HttpCall content;
    content.setBody(text);
    const std::string container =
        resolveTaskUrl(options_, destination.containerUrl, destination.byIdentity);
    uploadBlob(http, withBlobName(container, destination.path), content);
    return api::StorageOutcome();
  };
  post(errands_, serverOf(destination.containerUrl), work, std::move(done));
}

bool LinkedStorage::hasRoomForTunnel() const {
  return openTunnels_ < maxBlobTunnels;
}

void LinkedStorage::serveTunnel(Descriptor socket, Done done) {
  // Several can be granted the last place at once.
  if (!hasRoomForTunnel()) return done({.failure = "too many are open"});
  ++openTunnels_;
  const auto work = [this, socket = std::make_shared<Descriptor>(std::move(socket))] {
    const Descriptor owned = std::move(*socket);
    serveBlobTunnel(owned, keyring_.contextFor(options_.productionHost(), wallTime()), options_,
                    issuer_, stop_.get_token());
    return api::StorageOutcome();
  };
  post(tunnels_, "", work, [this, done = std::move(done)](api::StorageOutcome outcome) {
    --openTunnels_;
    done(std::move(outcome));
  });
}

void LinkedStorage::post(TransferThreads& threads, const std::string& lane,
                         std::function<api::StorageOutcome()> work, Done done) {
  const auto finish = std::make_shared<Done>(std::move(done));
  try {
    threads.post(lane, [work = std::move(work), finish] {
      api::StorageOutcome outcome;
      try {
        outcome = work();
      } catch (const std::exception& error) {
        outcome.failure = error.what();
      }
      (*finish)(std::move(outcome));
    });
  } catch (const std::system_error& error) {
    (*finish)({.failure = error.what()});
  }
}

}  // namespace batchite::emulator
