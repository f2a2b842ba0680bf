#include "emulator/supervisor/mounting.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emulator/supervisor/protocol.hpp"
#include "emulator/supervisor/request_text.hpp"

namespace batchite::supervisor {
namespace {

// The C library has these calls only from version 2.36, and the kernel's header clashes with its
// own.
constexpr unsigned wholeTree = 0x8000;
constexpr unsigned cloneTree = 1;
constexpr unsigned moveByDescriptor = 0x04;
constexpr unsigned followTarget = 0x10;
constexpr unsigned pickClosedOnExec = 1;
constexpr unsigned configureAnew = 7;

bool makeReadOnly(int folder, const char* path) {
  std::array<std::uint64_t, 4> attributes{MS_RDONLY};
  return ::syscall(__NR_mount_setattr, folder, path, AT_EMPTY_PATH | wholeTree, attributes.data(),
                   sizeof attributes) == 0;
}

void makeFoldersAbove(char* path) {
  for (char* slash = std::strchr(path + 1, '/'); slash != nullptr;
       slash = std::strchr(slash + 1, '/')) {
    *slash = '\0';
    ::mkdir(path, 0755);
    *slash = '/';
  }
}

bool makeIfMissing(char* path, bool asFolder) {
  if (::access(path, F_OK) == 0) return true;
  makeFoldersAbove(path);
  return (asFolder ? ::mkdir(path, 0755) : ::mknod(path, S_IFREG | 0644, 0)) == 0;
}

class Mounter {
 public:
  Mounter(std::size_t steps, Mounted& mounted)
      : copies_(static_cast<int*>(std::calloc(steps + 1, sizeof(int)))), mounted_(mounted) {
    if (copies_ == nullptr) std::abort();
  }
  Mounter(const Mounter&) = delete;
  Mounter& operator=(const Mounter&) = delete;
  ~Mounter() {
    while (attached_ < taken_) ::close(copies_[attached_++]);
    std::free(copies_);
  }

  bool perform(Mounting kind, const char* source, char* target, const char* options) {
    switch (kind) {
      case Mounting::enter: return ::chdir(target) == 0;
      case Mounting::makeFolder: return makeIfMissing(target, true);
      case Mounting::makeLink: return ::symlink(source, target) == 0;
      case Mounting::mount: return makeIfMissing(target, true) && mount(source, target, options);
      case Mounting::mountByFuse: return mountByFuse(source, target, options);
      case Mounting::hide: return ::mount(nullptr, target, nullptr, MS_UNBINDABLE, nullptr) == 0;
      case Mounting::take: return take(source, false);
      case Mounting::takeReadOnly: return take(source, true);
      case Mounting::attach: return attach(target);
      case Mounting::freeze: return makeReadOnly(AT_FDCWD, "/");
      case Mounting::pivot:
        return ::chdir(target) == 0 && ::syscall(SYS_pivot_root, ".", ".") == 0 &&
               ::umount2(".", MNT_DETACH) == 0 && ::chdir("/") == 0;
    }
    return false;
  }

 private:
  bool mount(const char* type, const char* target, const char* options) {
    const bool isProc = std::strcmp(type, "proc") == 0;
    if (::mount(type, target, type, isProc ? MS_NOSUID | MS_NODEV | MS_NOEXEC : 0, options) != 0)
      return false;
    if (std::strcmp(type, "overlay") == 0 && mounted_.overlayCount < mounted_.overlays.size()) {
      mounted_.overlays[mounted_.overlayCount++] =
          static_cast<int>(::syscall(__NR_fspick, AT_FDCWD, target, pickClosedOnExec));
    }
    if (std::strcmp(type, "tmpfs") == 0 && mounted_.memoryCount < mounted_.memories.size()) {
      mounted_.memories[mounted_.memoryCount++].root = ::open(target, O_PATH | O_CLOEXEC);
    }
    return true;
  }

  /// We mount it ourselves, because a mount made by the FUSE server would deny the emulator access.
  bool mountByFuse(const char* program, const char* target, const char* options) {
    const int device = ::open("/dev/fuse", O_RDWR | O_CLOEXEC);
    std::array<char, 96> text{};
    std::snprintf(text.data(), text.size(),
                  "fd=%d,rootmode=40000,user_id=0,group_id=0,default_permissions", device);
    if (device < 0 || ::mount("overlay", target, "fuse.fuse-overlayfs", 0, text.data()) != 0)
      return false;
    // The server needs the mounts that we are about to drop, so it stays in this namespace and we
    // move to a new one.
    mounted_.fuseServer = [&] {
      const pid_t server = ::fork();
      if (server != 0) return server;
      ::fcntl(device, F_SETFD, 0);
      std::snprintf(text.data(), text.size(), "/dev/fd/%d", device);
      ::execl(program, program, "-f", "-o", options, text.data(), nullptr);
      ::_exit(EXIT_FAILURE);
    }();
    ::close(device);
    return mounted_.fuseServer > 0 && ::unshare(CLONE_NEWNS) == 0;
  }

  /// A copy that failed keeps its place in the queue, so that its own `attach` is the one to fail.
  bool take(const char* source, bool readOnly) {
    int& copy = copies_[taken_++];
    copy = static_cast<int>(
        ::syscall(__NR_open_tree, AT_FDCWD, source, cloneTree | O_CLOEXEC | wholeTree));
    if (copy >= 0 && readOnly && !makeReadOnly(copy, "")) ::close(std::exchange(copy, -1));
    return copy >= 0;
  }

  bool attach(char* target) {
    const int copy = copies_[attached_++];
    struct stat status{};
    const bool done =
        ::fstat(copy, &status) == 0 && makeIfMissing(target, S_ISDIR(status.st_mode)) &&
        ::syscall(__NR_move_mount, copy, "", AT_FDCWD, target, moveByDescriptor | followTarget) ==
            0;
    if (copy >= 0) ::close(copy);
    return done;
  }

  int* copies_;
  std::size_t taken_ = 0;
  std::size_t attached_ = 0;
  Mounted& mounted_;
};

std::size_t freeFilesIn(const Mounted::Memory& memory) {
  struct statfs status{};
  ::fstatfs(memory.root, &status);
  return status.f_ffree;
}

}  // namespace

std::size_t mountAll(char* text, std::size_t count, Mounted& mounted) {
  Mounter mounter(count, mounted);
  for (std::size_t done = 0; done < count; ++done) {
    const char* kind = takeString(text);
    const char* source = takeString(text);
    char* target = takeString(text);
    const char* options = takeString(text);
    if (!mounter.perform(static_cast<Mounting>(kind[0]), source, target, options) &&
        kind[1] != '?') {
      return done;
    }
  }
  return count;
}

void Mounted::refreshOverlays() const {
  for (std::size_t index = 0; index < overlayCount; ++index) {
    ::syscall(__NR_fsconfig, overlays[index], configureAnew, nullptr, nullptr, 0);
  }
}

void Mounted::noteMemory() {
  for (std::size_t index = 0; index < memoryCount; ++index)
    memories[index].freeFiles = freeFilesIn(memories[index]);
}

bool Mounted::hasFilesInMemory() const {
  for (std::size_t index = 0; index < memoryCount; ++index) {
    if (freeFilesIn(memories[index]) != memories[index].freeFiles) return true;
  }
  return false;
}

}  // namespace batchite::supervisor
