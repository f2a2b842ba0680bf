#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/http/headers.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace batchite::api {

/// Azure's limit on a request body.
inline constexpr std::size_t maxBodyBytes = 1'048'576;

inline std::optional<std::string_view> findNoCase(const NameValues& pairs, std::string_view name) {
  for (const NameValue& pair : pairs) {
    if (equalNoCase(pair.name, name)) return pair.value;
  }
  return std::nullopt;
}

struct Request {
  std::string method;
  std::string target;  ///< Path and query, exactly as sent.
  NameValues headers;
  std::string body;
  bool secure = false;        ///< It came over TLS.
  bool bodyTooLarge = false;  ///< It passed `maxBodyBytes`, and was not kept.
  /// Whether its client has hung up, so that no answer will be sent. Empty in-process. It can be
  /// kept, and costs a system call.
  std::function<bool()> isAbandoned;

  [[nodiscard]] bool onlyReads() const {
    const std::string_view name = method;
    return name == "GET" || name == "HEAD";
  }
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const {
    return findNoCase(headers, name);
  }
  /// What follows `scheme`, which ends in a space, in the `Authorization` header.
  [[nodiscard]] std::optional<std::string_view> credential(std::string_view scheme) const {
    const std::string_view text = header("Authorization").value_or("");
    if (!startsWithNoCase(text, scheme)) return std::nullopt;
    return text.substr(scheme.size());
  }
};

/// The target, less a query that holds a secret, as a misplaced request for a token can.
inline std::string loggableTarget(const Request& request) {
  const std::size_t query = request.target.find('?');
  const bool secret = request.target.find("client_secret=", query) != std::string::npos;
  return secret ? request.target.substr(0, query) : request.target;
}

/// A body that is read piece by piece, so that no file is held whole.
class BodyStream {
 public:
  virtual ~BodyStream() = default;

  /// Fills the front of `buffer`. Returns 0 at the end, or on failure.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

struct Response {
  int status = 200;
  std::string reason;  ///< The status line's phrase; empty for the standard one.
  Headers headers;     ///< All but `Content-Length` and `Connection`.
  std::string body;
  /// Replaces `body`. At most `length` bytes are read from it.
  std::shared_ptr<BodyStream> stream;
  /// The size of a streamed body, or of the one that an answer to HEAD describes.
  std::optional<std::uint64_t> length;
  std::string note;         ///< Why the request was refused, for the log.
  Duration delay{};         ///< The real time to wait before sending the finished answer.
  std::string createdPath;  ///< Of the record that was made, if the request's path is not that.
};

/// Takes a request's one answer.
using Reply = std::function<void(Response)>;

}  // namespace batchite::api
