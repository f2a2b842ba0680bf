#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "api/ports/node_files.hpp"

namespace batchite::api::control {

struct FilePart {
  std::uint64_t from = 0;
  std::uint64_t size = 0;  ///< Of the whole file.
  std::string bytes;
};

/// Up to `most` bytes at `from`, or else the last ones. A file that is not there reads as empty.
inline FilePart readPart(NodeFiles& files, const scheduler::Location& file,
                         std::optional<std::uint64_t> from, std::size_t most) {
  const auto whole = files.open(file, 0);
  if (!whole || !whole->content) return {.from = from.value_or(0)};
  const std::uint64_t size = whole->info.size;
  FilePart part{std::min(from.value_or(size - std::min<std::uint64_t>(size, most)), size), size};
  const auto opened = files.open(file, part.from);
  if (!opened || !opened->content) return part;
  part.bytes = readUpTo(*opened->content, std::min<std::uint64_t>(most, size - part.from));
  return part;
}

}  // namespace batchite::api::control
