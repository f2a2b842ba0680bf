#pragma once

#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace batchite::cli {

/// What `serve --json` would have printed for the emulator on that port. Throws
/// `std::runtime_error` if there is none.
nlohmann::json findServing(int port);

/// The `endpoint` and `key` of the emulator on that port. With no `port` it is the one that the
/// environment names, as under `exec`, or else the one on the default port.
nlohmann::json findEmulator(std::optional<int> port);

/// Makes a control call to that emulator and returns its body. `path` follows `/_batchite/`.
/// Throws `std::invalid_argument` if the call is bad, else `std::runtime_error`.
nlohmann::json callControl(std::optional<int> port, const std::string& method,
                           const std::string& path, const std::string& body = {});

}  // namespace batchite::cli
