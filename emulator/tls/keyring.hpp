#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/time.hpp"
#include "emulator/config/options.hpp"

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL_CTX.

namespace batchite::emulator::tls {

using Context = std::shared_ptr<ssl_ctx_st>;

/// One emulator's certificates. No key or file is made before it is needed. Any thread may use it,
/// and failures are thrown as `std::runtime_error`.
class Keyring {
 public:
  /// Throws `std::invalid_argument` if the user's certificate cannot be used.
  explicit Keyring(const Options& options);
  ~Keyring();

  /// Whether the certificate of the emulator's ports is good for this name or address.
  [[nodiscard]] bool covers(const std::string& host) const;
  /// For a new connection: one through a tunnel to `azureHost`, or a direct one if that is empty.
  [[nodiscard]] Context contextFor(const std::string& azureHost, Time now) const;
  /// A PEM file of what clients must trust. Unless it is in `tlsFolder`, the destructor removes it
  /// and whatever has been put beside it.
  [[nodiscard]] std::filesystem::path caFile(Time now) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace batchite::emulator::tls
