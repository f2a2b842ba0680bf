#pragma once

#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "emulator/cli/command_line.hpp"

namespace batchite::cli {

/// What `serve --json` would have printed for the emulator on that port. Throws
/// `std::runtime_error` if there is none.
nlohmann::json findServing(int port);

/// Talks to the emulator that `--port` names. Without that flag it is the one that the environment
/// names, as under `exec`, or else the one on the default port.
class ControlClient {
 public:
  /// Adds the flag.
  explicit ControlClient(CommandLine& line);

  /// Its `endpoint` and `key`.
  [[nodiscard]] nlohmann::json findEmulator() const;

  /// Makes a control call and returns its body. `path` follows `/_batchite/`. Throws
  /// `std::invalid_argument` if the call is bad, else `std::runtime_error`.
  nlohmann::json call(const std::string& method, const std::string& path,
                      const std::string& body = {}) const;

 private:
  std::optional<int> port_;
};

}  // namespace batchite::cli
