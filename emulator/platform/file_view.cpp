#include "emulator/platform/file_view.hpp"

#include <cerrno>
#include <optional>
#include <string>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {

FileView::FileView(int process, int descriptor)
    : root_(openFolder(fmt::format("/proc/{}/fd/{}", process, descriptor), /*followLink=*/true)) {}

Descriptor FileView::open(const std::string& path, int flags, unsigned mode) const {
  if (!root_) return Descriptor(::open(path.c_str(), flags | O_CLOEXEC, mode));
  open_how how{static_cast<unsigned>(flags | O_CLOEXEC), mode, RESOLVE_IN_ROOT};
  long file = -1;
  // The kernel gives up on a path with `..` if a rename anywhere crosses it.
  for (int attempt = 0; attempt < 100; ++attempt) {
    file = ::syscall(__NR_openat2, root_.get(), path.c_str(), &how, sizeof how);
    if (file >= 0 || errno != EAGAIN) break;
  }
  return Descriptor(static_cast<int>(file));
}

std::optional<unsigned> FileView::modeOf(const std::string& path) const {
  struct stat status{};
  const Descriptor file = open(path, O_PATH);
  if (!file || ::fstat(file.get(), &status) != 0) return std::nullopt;
  return status.st_mode;
}

std::string FileView::reach(const std::string& path) const {
  return root_ ? fmt::format("/proc/self/fd/{}{}", root_.get(), path) : path;
}

}  // namespace batchite::emulator
