#include "emulator/server/response_head.hpp"

#include <algorithm>
#include <cstddef>

namespace batchite::emulator {
namespace {

/// Azure repeats an error's message as the reason, and clients limit the length of that line.
constexpr std::size_t maxReasonBytes = 512;

/// Ends the line with `text`, whose control characters become spaces.
void finishHeadLine(std::string& head, std::string_view text) {
  const auto start = static_cast<std::ptrdiff_t>(head.size());
  head += text;
  std::replace_if(
      head.begin() + start, head.end(),
      [](unsigned char byte) { return byte < ' ' || byte == '\x7F'; }, ' ');
  head += "\r\n";
}

void appendHeaderLine(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ");
  finishHeadLine(head, value);
}

}  // namespace

void writeResponseHead(std::string& head, const api::Response& response, const Framing& framing) {
  head.clear();
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).push_back(' ');
  const std::string_view reason = response.reason;
  finishHeadLine(head, reason.empty() ? framing.standardReason : reason.substr(0, maxReasonBytes));
  for (const auto& [name, value] : response.headers) {
    if (isSpeltWith(name, "-_")) appendHeaderLine(head, name, value);
  }
  if (framing.contentLength) {
    appendHeaderLine(head, "Content-Length", std::to_string(*framing.contentLength));
  }
  if (!framing.connection.empty()) appendHeaderLine(head, "Connection", framing.connection);
  head += "\r\n";
}

}  // namespace batchite::emulator
