#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

// Small files, read or written in one piece. Reading refuses more than 16 MiB.

namespace batchite {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using StdioFile = std::unique_ptr<std::FILE, FileCloser>;

// These two throw `std::runtime_error` with the cause, and without the path.
std::string readToEnd(std::FILE* file);
std::string readSmallFile(const std::filesystem::path& path);
/// Empty if it cannot be read.
std::string readIfPossible(const std::filesystem::path& path);

/// Only the user can read the file, and no reader ever sees half of it. Throws `std::system_error`.
void writePrivately(const std::filesystem::path& path, std::string_view bytes);

}  // namespace batchite
