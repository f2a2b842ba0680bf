#pragma once

#include <string>

#include "api/auth/tokens.hpp"
#include "emulator/config/options.hpp"
#include "emulator/tls/client_variables.hpp"
#include "emulator/tls/keyring.hpp"

namespace batchite::emulator {

/// How programs reach an emulator: its URLs, certificates and tokens, and the variables that tell
/// of them. Any thread may use it.
class Access {
 public:
  /// `options` must outlive it.
  explicit Access(const Options& options);

  [[nodiscard]] const tls::Keyring& keyring() const { return keyring_; }
  [[nodiscard]] const api::identity::TokenIssuer& issuer() const { return issuer_; }

  /// `host:port`, for a client on this machine.
  [[nodiscard]] std::string authorityOf(int port) const;
  [[nodiscard]] std::string httpUrlOf(int port) const { return "http://" + authorityOf(port); }
  [[nodiscard]] std::string httpsUrlOf(int port) const;

  // `port` is the home account's. Both write files, and throw `std::runtime_error` if they cannot.

  /// What points a client at the home account.
  [[nodiscard]] tls::Variables clientVariables(int port) const;
  /// Where to ask for tokens, and trust. Each task needs a secret of its own besides.
  [[nodiscard]] tls::Variables taskVariables(int port) const;
  /// Those of `taskVariables` that need no file. They keep a task's SDKs from seeking the real
  /// services.
  [[nodiscard]] tls::Variables taskAddresses(int port) const;

  /// What a task inherits from the emulator's own environment.
  [[nodiscard]] const NameValues& inheritedVariables() const { return inherited_; }
  /// What `docker` and `podman` inherit from it.
  [[nodiscard]] const NameValues& engineVariables() const { return engineVariables_; }

 private:
  [[nodiscard]] tls::Variables addressVariables(int port) const;
  [[nodiscard]] tls::Variables userVariablesOfTasks() const;
  [[nodiscard]] tls::Variables commonVariables(int port) const;
  [[nodiscard]] tls::Variables ownClientVariables(int port) const;

  const Options& options_;
  api::identity::TokenIssuer issuer_;
  tls::Keyring keyring_;
  // Read at the start, since the host program may change its environment on another thread.
  tls::Variables user_;
  NameValues inherited_;
  NameValues engineVariables_;
};

}  // namespace batchite::emulator
