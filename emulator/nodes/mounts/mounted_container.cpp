#include "emulator/nodes/mounts/mounted_container.hpp"

#include <utility>

#include <unistd.h>

#include "api/http/message.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/transfer_error.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {
namespace {

std::string etagOf(const HttpAnswer& answer) {
  std::string etag(api::findNoCase(answer.headers, "ETag").value_or(""));
  std::erase(etag, '"');
  return etag;
}

}  // namespace

MountedContainer::MountedContainer(const StorageOptions& options, std::string url,
                                   std::string prefix, bool readOnly, const std::stop_token& stop)
    : url_(std::move(url)),
      prefix_(std::move(prefix)),
      readOnly_(readOnly),
      stop_(stop),
      http_(options, stop) {}

std::vector<ListedBlob> MountedContainer::list() {
  const auto send = [this](HttpCall call) {
    const HttpAnswer answer = http_.send(std::move(call));
    if (answer.succeeded()) return;
    throw TransferError(TransferFault::mountFailed,
                        summaryOf(answer) + " when the container was listed");
  };
  NameValues query{{"include", "metadata"}};
  if (!prefix_.empty()) query.push_back({"prefix", prefix_});
  std::vector<ListedBlob> blobs;
  forEachBlob(send, url_, query, [&](const ListedBlob& blob) {
    if (blob.name.size() <= prefix_.size()) return;
    blobs.emplace_back(blob).name.erase(0, prefix_.size());
  });
  return blobs;
}

std::optional<std::string> MountedContainer::download(const std::string& name,
                                                      const Descriptor& file) {
  const auto rewind = [&](const HttpAnswer& /*answer*/) {
    if (::ftruncate(file.get(), 0) != 0 || ::lseek(file.get(), 0, SEEK_SET) != 0) {
      throwSystemError("write", name);
    }
  };
  const auto append = [&](std::string_view piece) {
    if (!writeAll(file, piece)) throwSystemError("write", name);
  };
  const HttpAnswer answer = http_.send({.url = urlOf(name), .onHead = rewind, .onBody = append});
  if (answer.status == 404) return std::nullopt;
  if (!answer.succeeded()) {
    throw TransferError(TransferFault::mountFailed, summaryOf(answer) + " for the blob " + name);
  }
  const auto modified =
      parseHttpDate(api::findNoCase(answer.headers, "Last-Modified").value_or(""));
  if (modified) setModified(file, *modified);
  return etagOf(answer);
}

std::string MountedContainer::upload(const std::string& name, const Descriptor& file,
                                     std::uint64_t bytes) {
  HttpCall content;
  setBodyFromFile(content, file, bytes, name);
  return etagOf(uploadBlob(http_, writableUrlOf(name), content));
}

std::string MountedContainer::uploadLink(const std::string& name, const std::string& target) {
  HttpCall content{.headers = {{"x-ms-meta-is_symlink", "true"}}};
  content.setBody(target);
  return etagOf(uploadBlob(http_, writableUrlOf(name), content));
}

void MountedContainer::remove(const std::string& name, const std::string& etag) {
  const HttpAnswer answer =
      http_.send({"DELETE",
                  writableUrlOf(name),
                  {{"If-Match", '"' + etag + '"'}, {"x-ms-delete-snapshots", "include"}}});
  const bool isReplaced = api::findNoCase(answer.headers, "x-ms-error-code") == "ConditionNotMet";
  if (answer.succeeded() || answer.status == 404 || isReplaced) return;
  throw TransferError(isDenial(answer) ? TransferFault::uploadDenied : TransferFault::uploadFailed,
                      summaryOf(answer) + " when the blob was deleted");
}

std::string MountedContainer::urlOf(const std::string& name) const {
  return withBlobName(url_, prefix_ + name);
}

std::string MountedContainer::writableUrlOf(const std::string& name) const {
  if (readOnly_) throw TransferError(TransferFault::uploadDenied, "The mount is read-only");
  return urlOf(name);
}

}  // namespace batchite::emulator
