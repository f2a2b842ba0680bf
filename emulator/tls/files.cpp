#include "emulator/tls/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>

#include "emulator/nodes/descriptor.hpp"
#include "emulator/nodes/supervisor_link.hpp"
#include "emulator/tls/openssl.hpp"

namespace batchite::emulator::tls {

namespace fs = std::filesystem;

std::string readPemOrStore(const fs::path& path) {
  constexpr std::size_t maxBytes = 16UL * 1024 * 1024;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throwSystemError("read", path.string());
  std::string bytes;
  std::array<char, 16UL * 1024> piece{};
  while (bytes.size() <= maxBytes) {
    const ssize_t count = ::read(file.get(), piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count > 0) bytes.append(piece.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) throwSystemError("read", path.string());
  }
  errno = EFBIG;
  throwSystemError("read", path.string());
}

std::string readIfPossible(const fs::path& path) {
  try {
    return readPemOrStore(path);
  } catch (const std::system_error&) {
    return {};
  }
}

void writePrivately(const fs::path& path, std::string_view bytes) {
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (file && writeAll(file, bytes) && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  if (file) ::unlink(draft.c_str());
  errno = cause;
  throwSystemError("write", path.string());
}

fs::path writeByContent(const fs::path& folder, std::string_view stem, std::string_view extension,
                        std::string_view bytes) {
  const std::string digest = digestOf(bytes, EVP_sha256());
  const std::span start(reinterpret_cast<const unsigned char*>(digest.data()), 8);
  fs::path path = folder / fmt::format("{}-{:02x}.{}", stem, fmt::join(start, ""), extension);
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
