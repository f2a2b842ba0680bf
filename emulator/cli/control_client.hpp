#pragma once

#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace batchite::cli {

/// What `serve --json` would have printed for the emulator on that port. Throws
/// `std::runtime_error` if there is none.
nlohmann::json findServing(int port);

/// Makes a control call and returns its body. With no `port` it goes to the emulator that the
/// environment names, as under `exec`, or else to the default port. `path` follows `/_batchite/`.
/// Throws `std::invalid_argument` if the call is bad, else `std::runtime_error`.
nlohmann::json callControl(std::optional<int> port, const std::string& method,
                           const std::string& path, const std::string& body = {});

}  // namespace batchite::cli
