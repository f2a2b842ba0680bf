#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace batchite::cli {

/// What `serve --json` would have printed for the emulator on that port. Throws
/// `std::runtime_error` if there is none.
nlohmann::json findServing(int port);

/// Makes a control call to the emulator on that port, and returns its body. `path` follows
/// `/_batchite/`. Throws `std::invalid_argument` if the call is bad, else `std::runtime_error`.
nlohmann::json callControl(int port, const std::string& method, const std::string& path,
                           const std::string& body = {});

}  // namespace batchite::cli
