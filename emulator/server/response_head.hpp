#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/http/message.hpp"

namespace batchite::emulator {

/// What the connection adds to the head of a response.
struct Framing {
  std::string_view standardReason;
  std::optional<std::uint64_t> contentLength;
  std::string_view connection;  ///< The `Connection` header; empty for none.
};

/// Replaces `head` by the status line, the headers and the empty line. Whatever text the response
/// holds, they make one well-formed message.
void writeResponseHead(std::string& head, const api::Response& response, const Framing& framing);

}  // namespace batchite::emulator
