#include "emulator/server/response_writer.hpp"

#include <algorithm>
#include <utility>

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

namespace batchite::emulator {
namespace {

/// Azure repeats an error's message as the reason, and clients limit the length of that line.
constexpr std::size_t maxReasonBytes = 512;
constexpr std::size_t pieceBytes = 64UL * 1024;

std::string_view viewOf(const fmt::format_int& digits) {
  return {digits.data(), digits.size()};
}

void appendStatusLine(ResponseWriter::Head& head, const api::Response& response) {
  namespace http = boost::beast::http;
  const std::string_view standard = http::obsolete_reason(http::int_to_status(response.status));
  const std::string_view reason = response.reason.empty()
                                      ? standard
                                      : std::string_view(response.reason).substr(0, maxReasonBytes);
  head.append("HTTP/1.1 ", viewOf(fmt::format_int(response.status)), ' ');
  head.endAt(api::putOnOneLine(head.room(reason.size()), reason));
  head.append("\r\n");
}

}  // namespace

void ResponseWriter::begin(api::Response&& response, const Framing& framing) {
  const bool hasLength = response.status != 204 && response.status != 304;
  const bool lengthIsGiven = response.length && (framing.isHead || response.stream);
  const std::uint64_t length = lengthIsGiven ? *response.length : response.body.size();
  appendStatusLine(head_, response);
  head_.append(response.headers.lines());
  if (hasLength) head_.append("Content-Length: ", viewOf(fmt::format_int(length)), "\r\n");
  if (!framing.keepAlive || framing.isHttp10) {
    head_.append("Connection: ", framing.keepAlive ? "keep-alive" : "close", "\r\n");
  }
  head_.append("\r\n");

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
  return {head_.text().substr(ofHead), std::string_view(body_).substr(sent_ - ofHead)};
}

bool ResponseWriter::consume(std::size_t bytes) {
  sent_ += bytes;
  if (sent_ < head_.size() + body_.size()) return true;
  sent_ = 0;
  head_.cutTo(0);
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
