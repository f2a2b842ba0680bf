#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <sys/stat.h>

#include "base/io/descriptor.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {

/// A private folder that goes, with all that it holds, when this does. A `SupervisorLink` that is
/// given its path removes it even if this process is killed.
class TemporaryFolder {
 public:
  /// Throws `std::system_error`.
  explicit TemporaryFolder(const std::string& stem = "batchite")
      : path_(weakly_canonical(absolute(parent())) / (stem + "-XXXXXX")) {
    if (::mkdtemp(path_.data()) == nullptr) throwSystemError("make the folder", path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { supervisor::removeTree(AT_FDCWD, path_.c_str()); }

  /// Canonical, so that a task's `pwd` agrees with its variables.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// For one that a cleaner of temporary files may have taken. Throws `std::system_error`.
  void makeIfGone() const {
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path());
    if (::mkdir(path_.c_str(), S_IRWXU) == 0) return;
    // Its name is no secret by now, so another user may have taken it.
    struct stat status{};
    if (errno != EEXIST || ::lstat(path_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != ::geteuid()) {
      throwSystemError("make the folder", path_);
    }
  }

 private:
  static std::filesystem::path parent() {
    const char* given = std::getenv("TMPDIR");
    return given != nullptr && *given != '\0' ? given : "/tmp";
  }

  std::string path_;
};

}  // namespace batchite::emulator
