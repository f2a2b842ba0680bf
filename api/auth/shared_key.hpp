#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/http/message.hpp"
#include "base/time.hpp"
#include "base/url.hpp"

namespace batchite::api {

struct AuthenticationFailure {
  bool malformed = false;  ///< The header cannot be read (400), as against being wrong (403).
  std::string detail;      ///< For the client and the log. Holds the string that should be signed.
};

/// An account's name and key, and the signatures made with them. It and its copies share working
/// state, so one thread at a time may use them.
class SharedKey {
 public:
  /// Throws `std::invalid_argument` unless `key` is base64 and not empty.
  SharedKey(std::string account, std::string key);

  /// In base64.
  [[nodiscard]] const std::string& text() const { return key_; }

  /// Checks the `Authorization: SharedKey` header, and its date against the wall clock.
  [[nodiscard]] std::optional<AuthenticationFailure> check(const Request& request,
                                                           const Target& target,
                                                           Time wallClock) const;

  /// Whether the request carries `Authorization: Bearer <key>`, as control calls do.
  [[nodiscard]] bool isBearerOf(const Request& request) const;

  /// Adds `ocp-date` and `Authorization`, as a client does.
  void sign(Request& request, Time wallClock) const;

 private:
  struct Workspace;

  [[nodiscard]] std::optional<AuthenticationFailure> findFault(const Request& request,
                                                               const Target& target,
                                                               Time wallClock) const;

  std::string account_;
  std::string key_;
  std::shared_ptr<Workspace> workspace_;
};

/// A new account key from the system's random source, in base64.
std::string randomKey();

}  // namespace batchite::api
