#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "api/http/secrets.hpp"
#include "api/ports/node_files.hpp"

namespace batchite::api::control {

struct FilePart {
  std::uint64_t from = 0;
  std::uint64_t size = 0;  ///< Of the whole file.
  std::string bytes;
};

/// Up to `most` bytes at `from`, or else the last ones. A file that is not there reads as empty.
/// Neither end of the part cuts a secret in two, since its halves could not be hidden.
inline FilePart readPart(NodeFiles& files, const scheduler::Location& file,
                         std::optional<std::uint64_t> from, std::size_t most) {
  const auto whole = files.open(file, 0);
  if (!whole || !whole->content) return {.from = from.value_or(0)};
  const std::uint64_t size = whole->info.size;
  FilePart part{std::min(from.value_or(size - std::min<std::uint64_t>(size, most)), size), size};
  // Read a little more on each side, to see the words that the cuts fall in.
  const std::size_t before = from ? 0 : std::min<std::uint64_t>(part.from, longestCredential);
  part.from -= before;
  const auto opened = files.open(file, part.from);
  if (!opened || !opened->content) return part;
  const std::size_t end = before + most;
  part.bytes = readUpTo(*opened->content,
                        std::min<std::uint64_t>(end + longestCredential, size - part.from));
  part.bytes.resize(cutBeforeWord(part.bytes, end));
  const std::size_t skipped = cutAfterWord(part.bytes, before);
  part.bytes.erase(0, skipped);
  part.from += skipped;
  return part;
}

}  // namespace batchite::api::control
