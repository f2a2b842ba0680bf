#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/version.hpp>

#include "api/http/message.hpp"
#include "emulator/server/limits.hpp"
#include "emulator/server/response_writer.hpp"

namespace batchite::emulator {

/// Beast's parser, writing straight into an `api::Request`. It reads one request.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  using Error = boost::beast::error_code;

  RequestParser() {
    header_limit(http_limits::headerBytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// Parses as much of `input` as belongs to this request, and returns how much that was.
  std::size_t feed(boost::asio::const_buffer input, Error& error) {
    namespace http = boost::beast::http;
    const std::size_t offered = input.size();
    while (input.size() > 0 && !is_done() && !error) {
      const bool inHeader = !is_header_done();
      const std::size_t used = put(input, error);
      input += used;
      if (inHeader) headerBytes_ += used;
    }
    // Beast's own limit starts afresh with each call, and leaves out chunk headers and trailers.
    std::size_t unfinished = 0;
    if (error == http::error::need_more) {
      error = {};
      unfinished = input.size();
    }
    if (headerBytes_ + unfinished > http_limits::headerBytes) error = http::error::header_limit;
    return offered - input.size();
  }

  [[nodiscard]] bool isTooLarge() const { return request_.bodyTooLarge; }
  /// Whether to read on before answering. A body that is too large is not asked for.
  [[nodiscard]] bool wantsMore() const {
    return !is_done() && bodyBytes_ <= http_limits::drainBytes &&
           !(expectsContinue_ && isTooLarge());
  }
  /// Whether the client waits for `100 Continue`. True at most once.
  bool takeExpectation() { return std::exchange(expectsContinue_, false); }

  // Call these two before `takeRequest`.
  [[nodiscard]] Framing framing() const {
    return {verb_ == Verb::head, isHttp10_, is_done() && keep_alive(), request_.onlyReads()};
  }
  /// The host and port that a `CONNECT` names.
  [[nodiscard]] std::optional<std::string> tunnel() const {
    return verb_ == Verb::connect ? std::optional(lower(request_.target)) : std::nullopt;
  }
  api::Request takeRequest() { return std::move(request_); }

 protected:
  using Verb = boost::beast::http::verb;
  using Field = boost::beast::http::field;
  using Text = boost::beast::string_view;

  void on_request_impl(Verb verb, Text method, Text target, int version,
                       Error& /*error*/) override {
    constexpr std::size_t usualHeaderCount = 16;
    verb_ = verb;
    request_.method = method;
    request_.target = target;
    request_.headers.reserve(usualHeaderCount);
    isHttp10_ = version == 10;
  }

  void on_field_impl(Field field, Text name, Text value, Error& error) override {
    if (is_header_done()) return;  // A trailer must not pass for a header.
    if (field == Field::transfer_encoding && !equalNoCase(value, "chunked")) {
      error = boost::beast::http::error::bad_transfer_encoding;
    }
    request_.headers.push_back({.name = std::string(name), .value = std::string(value)});
  }

  void on_header_impl(Error& /*error*/) override {
    if (is_done()) return;
    expectsContinue_ =
        !isHttp10_ && equalNoCase(request_.header("Expect").value_or(""), "100-continue");
    announce(content_length().value_or(0));
    if (!isTooLarge()) request_.body.reserve(bodyBytes_);
  }

  void on_chunk_header_impl(std::uint64_t size, Text /*extensions*/, Error& /*error*/) override {
    announce(size);
  }

  std::size_t on_body_impl(Text piece, Error& /*error*/) override { return keep(piece); }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text piece,
                                 Error& /*error*/) override {
    return keep(piece);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/,
                        Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(Field /*field*/, Text /*name*/, Text /*value*/,
                             Error& /*error*/) override {}
#endif

 private:
  void announce(std::uint64_t bytes) {
    bodyBytes_ += bytes;  // Beast's body limit keeps this from overflowing.
    if (bodyBytes_ <= api::maxBodyBytes) return;
    request_.bodyTooLarge = true;
    request_.body.clear();
  }

  std::size_t keep(Text piece) {
    if (!isTooLarge()) request_.body.append(piece.data(), piece.size());
    return piece.size();
  }

  api::Request request_;
  Verb verb_ = Verb::unknown;
  std::size_t headerBytes_ = 0;
  std::uint64_t bodyBytes_ = 0;  ///< As announced, so it runs ahead of what has come.
  bool isHttp10_ = false;
  bool expectsContinue_ = false;
};

}  // namespace batchite::emulator
