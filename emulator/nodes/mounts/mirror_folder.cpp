#include "emulator/nodes/mounts/mirror_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crypto.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {
namespace {

using namespace std::chrono_literals;

MirrorFile toMirrorFile(const struct stat& status) {
  using Kind = MirrorFile::Kind;
  const Time modified(
      std::chrono::seconds(status.st_mtim.tv_sec) +
      std::chrono::floor<Duration>(std::chrono::nanoseconds(status.st_mtim.tv_nsec)));
  // The kernel dates files by its timer's tick, and some file systems by the second.
  const Duration tick = status.st_ctim.tv_nsec == 0 ? 2000ms : 20ms;
  return {.kind = S_ISDIR(status.st_mode)   ? Kind::folder
                  : S_ISLNK(status.st_mode) ? Kind::link
                                            : Kind::file,
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = modified,
          .stamp =
              fmt::format("{}-{}-{}.{}-{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec),
          .isFresh = std::chrono::abs(wallTime() - modified) < tick};
}

/// Nothing if it is missing, or of a kind that no blob can be.
std::optional<struct stat> statusIn(const Descriptor& folder, const std::string& name) {
  struct stat status{};
  if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (isMissing(errno)) return std::nullopt;
    throwSystemError("examine", name);
  }
  if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)) return status;
  return std::nullopt;
}

bool openToAll(const Descriptor& folder, const std::string& name) {
  return ::fchmodat(folder.get(), name.c_str(), ACCESSPERMS, AT_SYMLINK_NOFOLLOW) == 0;
}

bool needsOpening(const struct stat& status) {
  // A file with a second hard link may be one of the user's, from outside the mount.
  const bool hasOtherName = S_ISREG(status.st_mode) && status.st_nlink > 1;
  return (status.st_mode & ACCESSPERMS) != ACCESSPERMS && !hasOtherName;
}

void scanInto(std::map<std::string, MirrorFile>& files, const Descriptor& folder,
              const std::string& prefix) {
  for (const std::string& name : readSortedNames(folder)) {
    auto status = statusIn(folder, name);
    if (status && needsOpening(*status) && openToAll(folder, name)) {
      status = statusIn(folder, name);
    }
    if (!status) continue;
    files[prefix + name] = toMirrorFile(*status);
    if (!S_ISDIR(status->st_mode)) continue;
    if (const Descriptor inner = openFolder(folder, name))
      scanInto(files, inner, prefix + name + '/');
  }
}

}  // namespace

MirrorFolder::MirrorFolder(std::string path)
    : path_(std::move(path)), draft_(path_ + ".part"), top_(openFolder(path_, false)) {
  openToAll(top_, ".");
}

bool MirrorFolder::isInPlace() const {
  return isSameFile(top_, FileView().open(path_, handleOnly));
}

std::map<std::string, MirrorFile> MirrorFolder::scan() const {
  std::map<std::string, MirrorFile> files;
  openToAll(top_, ".");
  scanInto(files, top_, "");
  return files;
}

std::optional<MirrorFile> MirrorFolder::describe(const std::string& path) const {
  const auto entry = locate(path, /*makeParents=*/false);
  const auto status = entry ? statusIn(entry->folder, entry->name) : std::nullopt;
  return status ? std::optional(toMirrorFile(*status)) : std::nullopt;
}

Descriptor MirrorFolder::openFile(const std::string& path) const {
  const auto entry = locate(path, /*makeParents=*/false);
  if (!entry) return Descriptor();
  Descriptor file(::openat(entry->folder.get(), entry->name.c_str(),
                           O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file && !isMissing(errno)) throwSystemError("open", path);
  return file && S_ISREG(describeFile(file, "").value().mode) ? std::move(file) : Descriptor();
}

std::optional<std::string> MirrorFolder::linkTarget(const std::string& path) const {
  const auto entry = locate(path, /*makeParents=*/false);
  return entry ? readLink(entry->folder, entry->name) : std::nullopt;
}

Descriptor MirrorFolder::newDraft() {
  ::unlink(draft_.c_str());
  Descriptor file(::open(draft_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU));
  if (!file || ::fchmod(file.get(), ACCESSPERMS) != 0) throwSystemError("create", draft_);
  return file;
}

std::optional<std::string> MirrorFolder::turnDraftIntoLink() {
  if (std::filesystem::file_size(draft_) >= PATH_MAX) return std::nullopt;
  std::string target = readSmallFile(draft_);
  if (target.empty() || target.find('\0') != std::string::npos) return std::nullopt;
  ::unlink(draft_.c_str());
  if (::symlink(target.c_str(), draft_.c_str()) != 0) throwSystemError("create", draft_);
  return target;
}

bool MirrorFolder::moveDraftTo(const std::string& path) {
  const auto entry = locate(path, /*makeParents=*/true);
  if (!entry) return false;
  ::unlinkat(entry->folder.get(), entry->name.c_str(), AT_REMOVEDIR);
  if (::renameat(AT_FDCWD, draft_.c_str(), entry->folder.get(), entry->name.c_str()) == 0) {
    return true;
  }
  if (errno != EISDIR && !isMissing(errno)) throwSystemError("create", path);
  return false;
}

bool MirrorFolder::makeFolderAt(const std::string& path) {
  return locate(path + "/any", /*makeParents=*/true).has_value();
}

void MirrorFolder::remove(std::string path, bool prune) {
  for (bool isFirst = true; !path.empty() && (isFirst || prune); isFirst = false) {
    const auto entry = locate(path, /*makeParents=*/false);
    if (!entry) return;
    const char* name = entry->name.c_str();
    const bool removed =
        ::unlinkat(entry->folder.get(), name, AT_REMOVEDIR) == 0 ||
        (isFirst && errno == ENOTDIR && ::unlinkat(entry->folder.get(), name, 0) == 0);
    if (!removed && errno != ENOTEMPTY && errno != EEXIST && !isMissing(errno)) {
      throwSystemError("remove", path);
    }
    if (!removed) return;
    const std::size_t slash = path.rfind('/');
    path.resize(slash == std::string::npos ? 0 : slash);
  }
}

std::optional<DiskEntry> MirrorFolder::locate(const std::string& path, bool makeParents) const {
  PathNames names = splitPath(path);
  DiskEntry entry{openFolder(top_, "."), std::move(names.back())};
  names.pop_back();
  for (const std::string& name : names) {
    if (!entry.folder) break;
    if (makeParents && makeFolder(entry.folder, name)) openToAll(entry.folder, name);
    entry.folder = openFolder(entry.folder, name);
  }
  return entry.folder ? std::optional(std::move(entry)) : std::nullopt;
}

MirrorFile describeOpenFile(const Descriptor& file) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throwSystemError("examine", "a file");
  return toMirrorFile(status);
}

std::string digestOfFile(const Descriptor& file) {
  constexpr std::size_t pieceBytes = 128UL * 1024;
  std::string piece(pieceBytes, '\0');
  std::string digest = sha256("file");
  for (off_t offset = 0;;) {
    const ssize_t count = ::pread(file.get(), piece.data(), piece.size(), offset);
    if (count < 0) throwSystemError("read", "a file");
    if (count == 0) return encodeHex(digest);
    digest += sha256({piece.data(), static_cast<std::size_t>(count)});
    digest = sha256(digest);
    offset += count;
  }
}

std::string digestOfLink(const std::string& target) {
  return encodeHex(sha256("link " + target));
}

bool isMirrorPath(std::string_view path) {
  // Storage reads a backslash as a slash.
  const auto names = path.find('\\') == std::string_view::npos ? parsePath(path) : std::nullopt;
  return names && !names->empty() && fmt::format("{}", fmt::join(*names, "/")) == path &&
         std::ranges::all_of(*names,
                             [](const std::string& name) { return name.size() <= NAME_MAX; });
}

}  // namespace batchite::emulator
