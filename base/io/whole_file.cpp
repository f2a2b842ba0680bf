#include "base/io/whole_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/io/descriptor.hpp"

namespace batchite {
namespace {

void readInto(std::string& text, std::FILE* file, std::size_t limit) {
  constexpr std::size_t pieceBytes = 4096;
  struct stat status{};
  ::fstat(::fileno(file), &status);
  // Asking for a byte more than the file has finds its end in the same call.
  for (auto wanted = static_cast<std::size_t>(status.st_size) + 1; std::feof(file) == 0;
       wanted = pieceBytes) {
    const std::size_t held = text.size();
    text.resize(std::min(held + wanted, limit + 1));
    text.resize(held + std::fread(&text[held], 1, text.size() - held, file));
    if (std::ferror(file) != 0) throw std::system_error(errno, std::generic_category());
    if (text.size() > limit) throw FileTooLarge(limit, std::move(text));
  }
}

}  // namespace

FileTooLarge::FileTooLarge(std::size_t limit, std::string bytesRead)
    : std::runtime_error(
          fmt::format("the file is over {:g} MiB", static_cast<double>(limit) / (1024 * 1024))),
      start(std::move(bytesRead)) {}

std::string readToEnd(std::FILE* file, std::size_t limit) {
  std::string text;
  readInto(text, file, limit);
  return text;
}

std::string readSmallFile(const std::filesystem::path& path, std::size_t limit) {
  const StdioFile file(std::fopen(path.c_str(), "re"));
  if (!file) throw std::system_error(errno, std::generic_category());
  return readToEnd(file.get(), limit);
}

std::string readFileOrInput(const std::string& name, std::size_t limit) {
  return name == "-" ? readToEnd(stdin, limit) : readSmallFile(name, limit);
}

std::string readIfPossible(const std::filesystem::path& path, std::string room) try {
  // This avoids throwing for a missing file: many are missing at a start, and a process's first
  // exception is slow.
  const StdioFile file(std::fopen(path.c_str(), "re"));
  room.clear();
  if (file) readInto(room, file.get(), maxSmallFileBytes);
  return room;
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

std::filesystem::path writeByContent(const std::filesystem::path& folder, std::string_view stem,
                                     std::string_view extension, std::string_view bytes) {
  const std::size_t digest = std::hash<std::string_view>()(bytes);
  auto path = folder / fmt::format("{}-{:016x}.{}", stem, digest, extension);
  if (readIfPossible(path) != bytes) writePrivately(path, bytes);
  return path;
}

}  // namespace batchite
