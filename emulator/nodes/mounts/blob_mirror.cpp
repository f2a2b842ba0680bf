#include "emulator/nodes/mounts/blob_mirror.hpp"

#include <chrono>
#include <iterator>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include "emulator/platform/clock.hpp"

namespace batchite::emulator {
namespace {

/// The digest of a blob that stands for a folder.
constexpr std::string_view folderDigest = "folder";

std::string mirrorPathOf(std::string name) {
  if (name.ends_with('/')) name.pop_back();
  return name;
}

bool isFolderBlob(const ListedBlob& blob) {
  return blob.standsForFolder || blob.name.ends_with('/');
}

/// The blobs that can be in the folder, by name. The others' names go to `unfit`.
std::map<std::string, ListedBlob> fitBlobs(std::vector<ListedBlob> listed,
                                           std::vector<std::string>& unfit) {
  std::map<std::string, ListedBlob> blobs;
  for (ListedBlob& blob : listed) {
    if (isMirrorPath(mirrorPathOf(blob.name))) {
      std::string name = blob.name;
      blobs.emplace(std::move(name), std::move(blob));
    } else {
      unfit.push_back(std::move(blob.name));
    }
  }
  for (auto blob = blobs.begin(); blob != blobs.end();) {
    const std::string asFolder = blob->first + '/';
    const auto inner = blobs.lower_bound(asFolder);
    const bool isInTheWay =
        !isFolderBlob(blob->second) && inner != blobs.end() && inner->first.starts_with(asFolder);
    if (isInTheWay) unfit.push_back(blob->first);
    blob = isInTheWay ? blobs.erase(blob) : std::next(blob);
  }
  return blobs;
}

/// Runs `work`, and notes a failure that concerns this one file. Any other is thrown.
void notingRefusal(std::vector<BlobMirror::Refusal>& refusals, const std::string& path,
                   const std::string& stamp, auto work) {
  try {
    work();
  } catch (const TransferError& error) {
    refusals.push_back({path, stamp, error});
  } catch (const std::system_error& error) {
    refusals.push_back({path, stamp, {TransferFault::uploadFailed, error.what()}});
  }
}

}  // namespace

std::vector<std::string> BlobMirror::pull(MountedContainer& container, bool isInUse) {
  std::vector<std::string> unfit;
  const auto blobs = fitBlobs(container.list(), unfit);
  dropDeleted(blobs, isInUse);
  for (const auto& [name, blob] : blobs) {
    throwIfStopped(container.stop());
    const MirroredBlob* known = index_.find(name);
    const bool isCurrent = known != nullptr && known->etag == blob.etag;
    if (isCurrent && (isInUse || folder_.describe(mirrorPathOf(name)))) continue;
    if (!fetch(container, blob, isInUse)) unfit.push_back(name);
  }
  return unfit;
}

std::vector<BlobMirror::Refusal> BlobMirror::push(MountedContainer& container, Duration quietFor) {
  const std::map<std::string, MirrorFile> files = folder_.scan();
  if (!isInPlace()) throw std::runtime_error("The folder that held the mount's files has gone");
  std::vector<Refusal> refusals;
  for (const auto& entry : files) {
    throwIfStopped(container.stop());
    const MirrorFile& file = entry.second;
    if (file.kind == MirrorFile::Kind::folder) continue;
    if (std::chrono::abs(wallTime() - file.modified) < quietFor) continue;
    notingRefusal(refusals, entry.first, file.stamp, [&] { send(container, entry.first, file); });
  }
  // If the container is gone, remove its files, or they would be uploaded to the next container of
  // that name.
  for (const Refusal& refusal : refusals) {
    if (refusal.error.fault != TransferFault::uploadContainerNotFound) continue;
    folder_.remove(refusal.path, /*prune=*/true);
  }

  // Deletions come last, so that a file which was moved always has a blob.
  std::vector<std::string> deleted;
  for (const auto& [name, known] : index_.all()) {
    const auto file = files.find(mirrorPathOf(name));
    if (file == files.end() ||
        (file->second.kind == MirrorFile::Kind::folder) != (known.digest == folderDigest)) {
      deleted.push_back(name);
    }
  }
  for (const std::string& name : std::views::reverse(deleted)) {
    notingRefusal(refusals, name, "", [&] {
      container.remove(name, index_.find(name)->etag);
      index_.forget(name);
    });
  }
  return refusals;
}

bool BlobMirror::hasUnsentChange(const std::string& path) {
  const auto file = folder_.describe(path);
  return file && file->kind != MirrorFile::Kind::folder && !isUnchanged(path, *file);
}

bool BlobMirror::isUnchanged(const std::string& path, const MirrorFile& file) {
  const MirroredBlob* known = index_.find(path);
  if (known == nullptr) return false;
  if (known->stamp == file.stamp) return true;
  std::string digest;
  if (const auto target = folder_.linkTarget(path)) digest = digestOfLink(*target);
  if (const Descriptor content = folder_.openFile(path)) digest = digestOfFile(content);
  if (digest != known->digest) return false;
  index_.record(path, {known->etag, digest, file.settledStamp()});
  return true;
}

void BlobMirror::dropDeleted(const std::map<std::string, ListedBlob>& blobs, bool isInUse) {
  std::vector<std::string> deleted;
  for (const std::string& name : std::views::keys(index_.all())) {
    if (!blobs.contains(name)) deleted.push_back(name);
  }
  for (const std::string& name : std::views::reverse(deleted)) {
    const std::string path = mirrorPathOf(name);
    // Keep empty folders while tasks run, since one may be about to write there.
    if (!hasUnsentChange(path)) folder_.remove(path, /*prune=*/!isInUse);
    index_.forget(name);
  }
}

bool BlobMirror::fetch(MountedContainer& container, const ListedBlob& blob, bool isInUse) {
  const std::string path = mirrorPathOf(blob.name);
  if (isInUse && hasUnsentChange(path)) return true;
  if (isFolderBlob(blob)) {
    const auto present = folder_.describe(path);
    if (present && present->kind != MirrorFile::Kind::folder) folder_.remove(path, /*prune=*/false);
    if (!folder_.makeFolderAt(path)) return false;
    index_.record(blob.name, {blob.etag, std::string(folderDigest)});
    return true;
  }
  const Descriptor draft = folder_.newDraft();
  const auto etag = container.download(path, draft);
  if (!etag) return true;
  const auto target = blob.standsForLink ? folder_.turnDraftIntoLink() : std::nullopt;
  const std::string digest = target ? digestOfLink(*target) : digestOfFile(draft);
  // A task may have written the file in the meantime.
  if (isInUse && hasUnsentChange(path)) return true;
  const Time dated = describeOpenFile(draft).modified;
  if (!folder_.moveDraftTo(path)) return false;
  const MirrorFile placed = describeOpenFile(draft);
  index_.record(path, {*etag, digest, placed.modified == dated ? placed.settledStamp() : ""});
  return true;
}

void BlobMirror::send(MountedContainer& container, const std::string& path,
                      const MirrorFile& file) {
  if (isUnchanged(path, file)) return;
  if (!isMirrorPath(path)) {
    throw TransferError(TransferFault::uploadFailed,
                        "The path has a backslash or over 100 levels, so it cannot name a blob");
  }
  if (const auto target = folder_.linkTarget(path)) {
    return index_.record(path, {container.uploadLink(path, *target), digestOfLink(*target)});
  }
  const Descriptor content = folder_.openFile(path);
  if (!content) return;
  const MirrorFile before = describeOpenFile(content);
  const std::string digest = digestOfFile(content);
  // If the file changes during the upload, it is sent again when the task that writes it ends.
  const auto isBeingWritten = [&] { return describeOpenFile(content).stamp != before.stamp; };
  try {
    const std::string etag = container.upload(path, content, before.size);
    index_.record(path, isBeingWritten() ? MirroredBlob{etag}
                                         : MirroredBlob{etag, digest, before.settledStamp()});
  } catch (const HttpError&) {
    if (!isBeingWritten()) throw;
  }
}

}  // namespace batchite::emulator
