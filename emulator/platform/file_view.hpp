#pragma once

#include <optional>
#include <string>

#include "base/io/descriptor.hpp"

namespace batchite::emulator {

/// The files as a node's commands see them: a machine's, or else this machine's own.
class FileView {
 public:
  FileView() = default;
  /// The view from a root that another process has open. Throws `std::system_error`.
  FileView(int process, int descriptor);

  /// As `open`, for an absolute path. Links lead where they do for those commands.
  [[nodiscard]] Descriptor open(const std::string& path, int flags, unsigned mode = 0) const;
  /// Follows links. Nothing, with `errno` set, if the path leads nowhere.
  [[nodiscard]] std::optional<unsigned> modeOf(const std::string& path) const;
  /// A path of ours to the same file, for as long as this lives. `path` must lead through no link.
  [[nodiscard]] std::string reach(const std::string& path) const;

 private:
  Descriptor root_;
};

}  // namespace batchite::emulator
