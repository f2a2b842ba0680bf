#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/whole_file.hpp"

// What `serve` keeps in the user's config folder. Only the user can read it, and no reader ever
// sees half a file. Failures are thrown as `std::runtime_error`.

namespace batchite::cli {

/// Where `serve` listens, and the other commands look for it, unless they are told a port.
inline constexpr int defaultPort = 10100;

/// The key that `serve` uses unless it is given one. The first call ever makes it. Throws
/// `std::invalid_argument` if the file holds something else.
std::string savedKey();

/// Where `serve` keeps its certificate authority. It exists, and can be written to.
std::filesystem::path savedTlsFolder();

/// Tells `batchite env` about the emulator on a port, for as long as this lives. The file is kept
/// locked, so one that a killed server left behind is known by its free lock.
class ServingRecord {
 public:
  ServingRecord(int port, std::string_view text);
  ~ServingRecord();
  ServingRecord(const ServingRecord&) = delete;
  ServingRecord& operator=(const ServingRecord&) = delete;

  /// The text of the live record for `port`.
  static std::optional<std::string> find(int port);

 private:
  std::filesystem::path path_;
  StdioFile file_;
};

}  // namespace batchite::cli
