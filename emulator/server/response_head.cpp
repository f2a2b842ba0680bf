#include "emulator/server/response_head.hpp"

#include <algorithm>
#include <cstddef>

#include "base/quick_text.hpp"

namespace batchite::emulator {
namespace {

/// Azure repeats an error's message as the reason, and clients limit the length of that line.
constexpr std::size_t maxReasonBytes = 512;

/// Ends the line with `text`, whose control characters become spaces.
void finishHeadLine(std::string& head, std::string_view text) {
  const auto isControl = [](unsigned char byte) { return byte < ' ' || byte == '\x7F'; };
  const auto start = static_cast<std::ptrdiff_t>(head.size());
  head += text;
  if (anyByte(text, isControl)) std::replace_if(head.begin() + start, head.end(), isControl, ' ');
  head += '\r';
  head += '\n';
}

bool isHeaderName(std::string_view name) {
  return !name.empty() && !anyByte(name, [](unsigned char byte) {
    const char letter = lower(static_cast<char>(byte));
    return (letter < 'a' || letter > 'z') && (byte < '0' || byte > '9') && byte != '-' &&
           byte != '_';
  });
}

void appendHeaderLine(std::string& head, std::string_view name, std::string_view value) {
  head += name;
  head += ':';
  head += ' ';
  finishHeadLine(head, value);
}

}  // namespace

void writeResponseHead(std::string& head, const api::Response& response, const Framing& framing) {
  head.clear();
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).push_back(' ');
  const std::string_view reason = response.reason;
  finishHeadLine(head, reason.empty() ? framing.standardReason : reason.substr(0, maxReasonBytes));
  for (const auto& [name, value] : response.headers) {
    if (isHeaderName(name)) appendHeaderLine(head, name, value);
  }
  if (framing.contentLength) {
    appendHeaderLine(head, "Content-Length", std::to_string(*framing.contentLength));
  }
  if (!framing.connection.empty()) appendHeaderLine(head, "Connection", framing.connection);
  head += "\r\n";
}

}  // namespace batchite::emulator
