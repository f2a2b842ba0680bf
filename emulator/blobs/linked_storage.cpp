#include "emulator/blobs/linked_storage.hpp"

#include <algorithm>
#include <exception>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "emulator/blobs/blob_listing.hpp"
#include "emulator/blobs/blob_tunnel.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/storage_client.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {
namespace {

constexpr std::size_t errandsPerServer = 8;
constexpr std::size_t maxBlobTunnels = 128;

/// Returns false if the answer has one of `otherStatuses`.
bool askStorage(StorageClient& http, HttpCall call, std::initializer_list<int> otherStatuses) {
  const HttpAnswer answer = http.send(std::move(call));
  if (!answer.succeeded() && std::ranges::count(otherStatuses, answer.status) == 0) {
    throw std::runtime_error(summaryOf(answer));
  }
  return answer.succeeded();
}

std::string ownContainerUrl(const StorageAccount& account, const std::string& path) {
  return withParameters(urlWithOwnAccess(account, path), {{"restype", "container"}});
}

/// Returns false if it exists.
bool makeContainer(StorageClient& http, const StorageAccount& account, const std::string& path) {
  return askStorage(http, {"PUT", ownContainerUrl(account, path)}, {409});
}

bool isEmptyContainer(StorageClient& http, const std::string& url) {
  HttpCall list{"GET", withParameters(url, {{"comp", "list"}, {"maxresults", "1"}})};
  std::string xml;
  list.onHead = [&](const HttpAnswer&) { xml.clear(); };
  list.collectInto(xml);
  if (!askStorage(http, std::move(list), {404})) return false;
  const BlobPage page = parseBlobPage(xml);
  return page.blobs.empty() && page.nextMarker.empty();
}

/// Returns whether it was removed. If it `isShared`, any blob in it may be another account's.
bool removeContainer(StorageClient& http, const std::string& url, bool isShared) {
  return (!isShared || isEmptyContainer(http, url)) && askStorage(http, {"DELETE", url}, {404});
}

/// Returns whether what the errand is about was there.
bool carryOut(StorageClient& http, const StorageOptions& options,
              const api::PackageErrand& errand) {
  using Kind = api::PackageErrand::Kind;
  if (!errand.containers.empty()) {
    bool found = false;
    for (const auto& [account, name] : errand.containers) {
      const StorageAccount holder = options.holderOf(account);
      const std::string path = '/' + percentEncode(name);
      found |= errand.kind == Kind::makeContainers
                   ? !makeContainer(http, holder, path)
                   : removeContainer(http, ownContainerUrl(holder, path), holder.name != account);
    }
    return found;
  }
  const StorageAccount& linked = *options.account;
  if (errand.kind == Kind::reserve) {
    makeContainer(http, linked, packageContainerPath(errand.batchAccount, errand.application));
  }
  const std::string blob = urlWithOwnAccess(
      linked, packageBlobPath(errand.batchAccount, errand.application, errand.version));
  return askStorage(http, {errand.kind == Kind::find ? "HEAD" : "DELETE", blob}, {404});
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
  const auto work = [this, errand] {
    StorageClient http(options_, stop_.get_token());
    return api::StorageOutcome{.found = carryOut(http, options_, errand)};
  };
  post(errands_, "", work, std::move(done));
}

void LinkedStorage::uploadText(const std::string& url, std::string text, Done done) {
  const auto work = [this, url, text = std::move(text)] {
    StorageClient http(options_, stop_.get_token());
    HttpCall content;
    content.setBody(text);
    uploadBlob(http, url, content);
    return api::StorageOutcome();
  };
  post(errands_, serverOf(url), work, std::move(done));
}

void LinkedStorage::appendText(const std::string& storageAccount, const std::string& container,
                               const std::string& blob, std::string text, Done done) {
  if (!options_.account) return done({.failure = "no storage account is linked"});
  const auto work = [this, holder = options_.holderOf(storageAccount),
                     path = '/' + percentEncode(container), blob, text = std::move(text)] {
    StorageClient http(options_, stop_.get_token());
    const std::string url = withBlobName(urlWithOwnAccess(holder, path), blob);
    HttpCall append{"PUT", withParameters(url, {{"comp", "appendblock"}})};
    append.setBody(text);
    if (askStorage(http, append, {404})) return api::StorageOutcome();
    makeContainer(http, holder, path);
    const NameValues newBlob{{"x-ms-blob-type", "AppendBlob"},
                             {"x-ms-blob-content-type", "application/json"},
                             {"If-None-Match", "*"}};
    askStorage(http, {"PUT", url, newBlob}, {409, 412});
    askStorage(http, append, {});
    return api::StorageOutcome();
  };
  post(errands_, "", work, std::move(done));
}

bool LinkedStorage::hasRoomForTunnel() const {
  return openTunnels_ < maxBlobTunnels;
}

void LinkedStorage::serveTunnel(Descriptor socket, const std::string& host, Done done) {
  // Check again, because several clients may have been granted the last free tunnel at once.
  if (!hasRoomForTunnel()) return done({.failure = "too many are open"});
  ++openTunnels_;
  const auto work = [this, host, socket = std::make_shared<Descriptor>(std::move(socket))] {
    const Descriptor owned = std::move(*socket);
    serveBlobTunnel(owned, keyring_.contextFor(host, wallTime()), options_,
                    {options_, host.substr(0, host.find('.')), issuer_}, stop_.get_token());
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
