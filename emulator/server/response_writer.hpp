#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "api/http/message.hpp"
#include "base/text_buffer.hpp"

namespace batchite::emulator {

/// What a request says of how its answer is to be sent.
struct Framing {
  bool isHead = false;
  bool isHttp10 = false;
  bool keepAlive = false;
  bool isRead = false;
};

/// Turns one response after another into the bytes to send, a piece at a time.
class ResponseWriter {
 public:
  using Head = TextBuffer<512>;

  /// Whatever text the response holds, it makes one well-formed message.
  void begin(api::Response&& response, const Framing& framing);
  /// For a message that is only this head.
  void beginBare(std::string_view head) { head_.append(head); }

  /// The bytes to send next.
  [[nodiscard]] std::array<std::string_view, 2> pending() const;
  /// Takes note that so many have been sent. Returns whether the message has more.
  bool consume(std::size_t bytes);

  /// The memory that the message takes until all of it has been sent.
  [[nodiscard]] std::size_t heldBytes() const { return body_.capacity(); }
  [[nodiscard]] bool holdsFile() const { return source_ != nullptr; }
  /// Whether the body ended before its promised length. Only a close can tell the client that.
  [[nodiscard]] bool fellShort() const { return unread_ > 0; }

 private:
  void readPiece();

  Head head_;
  std::string body_;  ///< The whole body, or the current piece of `source_`.
  std::size_t sent_ = 0;
  std::shared_ptr<api::BodyStream> source_;
  std::uint64_t unread_ = 0;
};

}  // namespace batchite::emulator
