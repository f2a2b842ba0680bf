#include "emulator/server/response_writer.hpp"

#include <algorithm>
#include <utility>

#include <boost/beast/http/status.hpp>

#include "base/quick_text.hpp"

namespace batchite::emulator {
namespace {

/// Azure repeats an error's message as the reason, and clients limit the length of that line.
constexpr std::size_t maxReasonBytes = 512;
constexpr std::size_t pieceBytes = 64UL * 1024;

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

/// The status line, and the response's own headers.
void beginHead(std::string& head, const api::Response& response) {
  namespace http = boost::beast::http;
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).push_back(' ');
  const std::string_view standard = http::obsolete_reason(http::int_to_status(response.status));
  const std::string_view reason = response.reason;
  finishHeadLine(head, reason.empty() ? standard : reason.substr(0, maxReasonBytes));
  for (const auto& [name, value] : response.headers) {
    if (isHeaderName(name)) appendHeaderLine(head, name, value);
  }
}

}  // namespace

void ResponseWriter::begin(api::Response response, const Framing& framing) {
  const bool hasLength = response.status != 204 && response.status != 304;
  const bool lengthIsGiven = response.length && (framing.isHead || response.stream);
  const std::uint64_t length = lengthIsGiven ? *response.length : response.body.size();
  beginHead(head_, response);
  if (hasLength) appendHeaderLine(head_, "Content-Length", std::to_string(length));
  if (!framing.keepAlive || framing.isHttp10) {
    appendHeaderLine(head_, "Connection", framing.keepAlive ? "keep-alive" : "close");
  }
  head_ += "\r\n";

  if (framing.isHead || !hasLength) return;
  if (response.stream) {
    source_ = std::move(response.stream);
    unread_ = length;
    readPiece();
  } else {
    body_ = std::move(response.body);
  }
}

std::array<std::string_view, 2> ResponseWriter::pending() const {
  const std::size_t ofHead = std::min(sent_, head_.size());
  return {std::string_view(head_).substr(ofHead), std::string_view(body_).substr(sent_ - ofHead)};
}

bool ResponseWriter::consume(std::size_t bytes) {
  sent_ += bytes;
  if (sent_ < head_.size() + body_.size()) return true;
  sent_ = 0;
  head_.clear();
  readPiece();
  if (!body_.empty()) return true;
  source_.reset();
  std::string().swap(body_);  // An idle connection must not hold on to a large answer.
  return false;
}

void ResponseWriter::readPiece() {
  body_.resize(std::min<std::uint64_t>(unread_, pieceBytes));
  if (!body_.empty()) body_.resize(source_->read(body_));
  unread_ -= body_.size();
}

}  // namespace batchite::emulator
