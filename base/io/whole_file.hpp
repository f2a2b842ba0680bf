#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

// Small files, read or written in one piece.

namespace batchite {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using StdioFile = std::unique_ptr<std::FILE, FileCloser>;

inline constexpr std::size_t maxSmallFileBytes = 16UL * 1024 * 1024;

struct FileTooLarge : std::runtime_error {
  FileTooLarge(std::size_t limit, std::string bytesRead);

  std::string start;  ///< One byte more than the limit.
};

// These three throw `FileTooLarge` or `std::system_error`, with the cause and without the path.
// They stop just past the limit, so an endless input does no harm.
std::string readToEnd(std::FILE* file, std::size_t limit = maxSmallFileBytes);
std::string readSmallFile(const std::filesystem::path& path, std::size_t limit = maxSmallFileBytes);
/// `-` is standard input.
std::string readFileOrInput(const std::string& name, std::size_t limit);

/// Empty if it cannot be read. The text takes over the memory of `room`.
std::string readIfPossible(const std::filesystem::path& path, std::string room = {});

/// Only the user can read the file, and no reader ever sees half of it. Throws `std::system_error`.
void writePrivately(const std::filesystem::path& path, std::string_view bytes);

/// Writes `folder/STEM-DIGEST.EXTENSION` in that way. Such a file never changes, so emulators and
/// shells can share a folder.
std::filesystem::path writeByContent(const std::filesystem::path& folder, std::string_view stem,
                                     std::string_view extension, std::string_view bytes);

}  // namespace batchite
