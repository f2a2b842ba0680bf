#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <fcntl.h>

#include "base/io/descriptor.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {

/// A private folder that goes, with all that it holds, when this does. A `SupervisorLink` that is
/// given its path removes it even if this process is killed.
class TemporaryFolder {
 public:
  /// Throws `std::system_error`.
  explicit TemporaryFolder(const std::string& stem = "batchite")
      : path_(canonical(std::filesystem::temp_directory_path()) / (stem + "-XXXXXX")) {
    if (::mkdtemp(path_.data()) == nullptr) throwSystemError("make the folder", path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { supervisor::removeTree(AT_FDCWD, path_.c_str()); }

  /// Canonical, so that a task's `pwd` agrees with its variables.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace batchite::emulator
