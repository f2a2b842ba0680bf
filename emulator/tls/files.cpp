#include "emulator/tls/files.hpp"

#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/io/descriptor.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/platform/supervisor_link.hpp"

namespace batchite::emulator::tls {

namespace fs = std::filesystem;

fs::path writeByContent(const fs::path& folder, std::string_view stem, std::string_view extension,
                        std::string_view bytes) {
  fs::path path =
      folder / fmt::format("{}-{}.{}", stem, encodeHex(sha256(bytes).substr(0, 8)), extension);
  if (readIfPossible(path) != bytes) writePrivately(path, bytes);
  return path;
}

TemporaryFolder::TemporaryFolder() {
  std::string path = fs::absolute(fs::temp_directory_path()) / "batchite-trust-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throwSystemError("make the folder", path);
  path_ = path;
  try {
    remover_ = std::make_unique<SupervisorLink>(path, nullptr);
  } catch (const std::system_error&) {
    // Simulated tasks must work where no supervisor can; then only the destructor removes it.
    remover_.reset();
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace batchite::emulator::tls
