#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "emulator/config/storage_options.hpp"

struct sockaddr;  // NOLINT(readability-identifier-naming)

namespace batchite::emulator {

struct HttpAnswer {
  int status = 0;
  std::string reason;
  NameValues headers;

  [[nodiscard]] bool succeeded() const { return status / 100 == 2; }
  [[nodiscard]] bool denied() const { return status == 401 || status == 403; }
  /// "The server answered 404 BlobNotFound".
  [[nodiscard]] std::string summary() const;
};

/// What its callbacks throw comes out of `send`.
struct HttpCall {
  std::string method = "GET";
  std::string url;
  NameValues headers;
  std::uint64_t bodyBytes = 0;
  /// Fills the front of the buffer with the body from `offset` on, and returns how far.
  std::function<std::size_t(std::span<char> buffer, std::uint64_t offset)> readBody;
  /// Comes once in each attempt, before the answer's body.
  std::function<void(const HttpAnswer&)> onHead;
  std::function<void(std::string_view)> onBody;

  /// `text` must outlive the call.
  void setBody(std::string_view text);
};

/// No answer came, or only a part of one.
struct HttpError : std::runtime_error {
  enum class Kind : std::uint8_t { failed, brokenOff, timedOut };

  explicit HttpError(const std::string& reason, Kind how = Kind::failed)
      : std::runtime_error(reason), kind(how) {}

  Kind kind;
};

/// Streams HTTP and HTTPS through libcurl, for one thread. It keeps connections between calls, and
/// makes none to a link-local address.
class HttpClient {
 public:
  /// A request for `stop` ends the call in progress at once. `options` must outlive it.
  HttpClient(const StorageOptions& options, std::stop_token stop);
  ~HttpClient();

  /// One attempt, exactly as given.
  HttpAnswer relay(const HttpCall& call);
  /// Names Storage's version, follows the redirects of a GET, and tries again after a broken
  /// connection or a server's error.
  HttpAnswer send(HttpCall call);

 private:
  struct Handles;

  HttpAnswer attempt(const HttpCall& call, bool followRedirects);

  const StorageOptions& options_;
  std::stop_token stop_;
  std::unique_ptr<Handles> handles_;  ///< Made by the first call.
};

/// Clouds keep their metadata services, and so a machine's credentials, at such addresses.
bool isLinkLocal(const sockaddr& address);

}  // namespace batchite::emulator
