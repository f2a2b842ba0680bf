#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

// Failures are thrown as `std::system_error`.

namespace batchite::emulator {
class SupervisorLink;
}

namespace batchite::emulator::tls {

/// Writes `folder/STEM-DIGEST.EXTENSION`. Such a file never changes, so emulators and shells can
/// share a folder.
std::filesystem::path writeByContent(const std::filesystem::path& folder, std::string_view stem,
                                     std::string_view extension, std::string_view bytes);

/// A private folder that goes, with all that it holds, when this does or its process is killed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<SupervisorLink> remover_;
};

}  // namespace batchite::emulator::tls
