#include "emulator/platform/system_calls.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace batchite::emulator {
namespace {

constexpr int walkingFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;

Time timeOf(const statx_timestamp& stamp) {
  // A task can date a file beyond what `Time` holds, so keep to the years 1 to 9999.
  const std::chrono::seconds seconds(
      std::clamp<std::int64_t>(stamp.tv_sec, -62'135'596'800, 253'402'300'799));
  return Time(seconds) + std::chrono::floor<Duration>(std::chrono::nanoseconds(stamp.tv_nsec));
}

}  // namespace

bool isMissing(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG;
}

Descriptor openFolder(const std::string& path, bool followLink) {
  Descriptor folder(::open(path.c_str(), walkingFlags | (followLink ? 0 : O_NOFOLLOW)));
  if (!folder) throwSystemError("open", path);
  return folder;
}

Descriptor openFolder(const Descriptor& parent, const std::string& name) {
  Descriptor folder(::openat(parent.get(), name.c_str(), walkingFlags | O_NOFOLLOW));
  if (!folder && !isMissing(errno)) throwSystemError("open", name);
  return folder;
}

std::optional<api::FileInfo> describeFile(const Descriptor& parent, const std::string& name) {
  struct statx status{};
  if (::statx(parent.get(), name.c_str(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
              STATX_BASIC_STATS | STATX_BTIME, &status) != 0) {
    if (isMissing(errno)) return std::nullopt;
    throwSystemError("examine", name);
  }
  const bool isDirectory = S_ISDIR(status.stx_mode);
  const Time modified = timeOf(status.stx_mtime);
  const bool hasBirth = (status.stx_mask & STATX_BTIME) != 0;
  return api::FileInfo{
      .isDirectory = isDirectory,
      .size = isDirectory ? 0 : status.stx_size,
      .created = hasBirth ? std::min(timeOf(status.stx_btime), modified) : modified,
      .modified = modified,
      .mode = status.stx_mode};
}

bool isSameFile(const Descriptor& one, const Descriptor& other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one.get(), &first) == 0 && ::fstat(other.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string pathTo(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

void setModified(const Descriptor& file, Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec stamp{.tv_sec = seconds.time_since_epoch().count(),
                       .tv_nsec = std::chrono::nanoseconds(time - seconds).count()};
  ::utimensat(AT_FDCWD, pathTo(file).c_str(), std::array{stamp, stamp}.data(), 0);
}

bool tryToLock(int descriptor, FileLock kind) {
  return ::flock(descriptor, (kind == FileLock::sole ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0;
}

void reserveRoom(const Descriptor& file, std::uint64_t bytes) {
  ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
}

bool hasPeerLeft(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP};
  return ::poll(&watched, 1, 0) > 0;
}

bool setOwner(const Descriptor& file, unsigned user, unsigned group) {
  return ::fchownat(file.get(), "", user, group, AT_EMPTY_PATH) == 0;
}

}  // namespace batchite::emulator
