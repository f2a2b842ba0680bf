#include "base/io/whole_file.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>

#include "base/io/descriptor.hpp"

namespace batchite {
namespace {

constexpr std::size_t maxSmallFileBytes = 16UL * 1024 * 1024;

}  // namespace

std::string readToEnd(std::FILE* file) {
  std::string text;
  std::array<char, 32UL * 1024> piece{};
  while (std::feof(file) == 0) {
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file));
    if (std::ferror(file) != 0) throw std::system_error(errno, std::generic_category());
    if (text.size() > maxSmallFileBytes) throw std::runtime_error("the file is over 16 MiB");
  }
  return text;
}

std::string readSmallFile(const std::filesystem::path& path) {
  const StdioFile file(std::fopen(path.c_str(), "re"));
  if (!file) throw std::system_error(errno, std::generic_category());
  return readToEnd(file.get());
}

std::string readIfPossible(const std::filesystem::path& path) try {
  // Many are missing at a start, and the first exception of a process is slow.
  const StdioFile file(std::fopen(path.c_str(), "re"));
  return file ? readToEnd(file.get()) : "";
} catch (const std::runtime_error&) {
  return {};
}

void writePrivately(const std::filesystem::path& path, std::string_view bytes) {
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (file && writeAll(file, bytes) && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  if (file) ::unlink(draft.c_str());
  errno = cause;
  throwSystemError("write", path.string());
}

}  // namespace batchite
