#include "emulator/blobs/blob_tunnel.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "emulator/blobs/blob_credentials.hpp"
#include "emulator/blobs/storage_client.hpp"
#include "emulator/server/limits.hpp"
#include "emulator/tls/openssl.hpp"

namespace batchite::emulator {
namespace {

void limitPauses(const Descriptor& socket, std::chrono::seconds longest) {
  const timeval patience{.tv_sec = longest.count()};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

/// Requests, read with blocking calls. A body is never held, as the server's connections hold one.
class TunnelClient {
 public:
  TunnelClient(const Descriptor& socket, const tls::Context& context)
      : tls_(tls::checked(SSL_new(context.get()))) {
    ::fcntl(socket.get(), F_SETFL, 0);
    limitPauses(socket, http_limits::header);
    if (SSL_set_fd(tls_.get(), socket.get()) != 1 || SSL_accept(tls_.get()) != 1) {
      throw std::runtime_error("The TLS handshake failed; does the client trust BATCHITE_CA_FILE?");
    }
    limitPauses(socket, http_limits::idle);
  }

  /// Nothing once the client has left.
  std::optional<api::Request> readHead() {
    namespace http = boost::beast::http;
    // Skips what storage did not want of the body before.
    while (unread_ > 0) readBody(piece_);

    http::request_parser<http::empty_body> parser;
    parser.header_limit(http_limits::headerBytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    while (!parser.is_header_done()) {
      boost::system::error_code error;
      input_.erase(0, parser.put(boost::asio::buffer(input_), error));
      if (error && error != http::error::need_more) throw std::runtime_error(error.message());
      if (error && !receive()) return std::nullopt;
    }
    if (parser.chunked()) throw std::runtime_error("A request has no Content-Length");
    unread_ = parser.content_length().value_or(0);
    api::Request request{std::string(parser.get().method_string()),
                         std::string(parser.get().target())};
    for (const auto& field : parser.get()) {
      request.headers.push_back({std::string(field.name_string()), std::string(field.value())});
    }
    return request;
  }

  [[nodiscard]] std::uint64_t unread() const { return unread_; }

  std::size_t readBody(std::span<char> buffer) {
    if (input_.empty() && !receive()) throw std::runtime_error("The client left in mid-request");
    const std::size_t count =
        input_.copy(buffer.data(), std::min<std::uint64_t>(buffer.size(), unread_));
    input_.erase(0, count);
    unread_ -= count;
    return count;
  }

  void write(std::string_view bytes) {
    std::size_t written = 0;
    if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written) != 1) {
      throw std::runtime_error("The client left in mid-answer");
    }
  }

 private:
  bool receive() {
    std::size_t count = 0;
    if (SSL_read_ex(tls_.get(), piece_.data(), piece_.size(), &count) != 1) return false;
    input_.append(piece_.data(), count);
    return true;
  }

  tls::Owned<SSL, SSL_free> tls_;
  std::array<char, 16UL * 1024> piece_{};
  std::string input_;
  std::uint64_t unread_ = 0;
};

/// Writes storage's answer to the client as it comes.
class RelayedAnswer {
 public:
  RelayedAnswer(TunnelClient& client, bool isToHead) : client_(client), isToHead_(isToHead) {}

  [[nodiscard]] bool begun() const { return begun_; }

  void begin(const HttpAnswer& answer) {
    begun_ = true;
    chunked_ = !isToHead_ && answer.status != 204 && answer.status != 304 &&
               !api::findNoCase(answer.headers, "Content-Length");
    std::string head = fmt::format("HTTP/1.1 {} {}\r\n", answer.status, answer.reason);
    for (const auto& [name, value] : answer.headers) {
      const bool forOneHop = equalNoCase(name, "Connection") || equalNoCase(name, "Keep-Alive") ||
                             equalNoCase(name, "Transfer-Encoding");
      if (!forOneHop) head += fmt::format("{}: {}\r\n", name, value);
    }
    client_.write(head + (chunked_ ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n"));
  }

  void add(std::string_view piece) {
    if (piece.empty()) return;
    client_.write(chunked_ ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece);
  }

  void end() {
    if (chunked_) client_.write("0\r\n\r\n");
  }

 private:
  TunnelClient& client_;
  bool isToHead_;
  bool begun_ = false;
  bool chunked_ = false;
};

void relayToStorage(TunnelClient& client, HttpClient& storage, HttpCall call) {
  RelayedAnswer answer(client, call.method == "HEAD");
  call.bodyBytes = client.unread();
  call.readBody = [&](std::span<char> buffer, std::uint64_t /*offset*/) {
    return client.readBody(buffer);
  };
  call.onHead = [&](const HttpAnswer& head) { answer.begin(head); };
  call.onBody = [&](std::string_view piece) { answer.add(piece); };
  try {
    storage.send(call);
  } catch (const HttpError& error) {
    if (answer.begun()) throw;
    answer.begin({502, fmt::format("batchite cannot reach the linked storage: {}", error.what())});
  }
  answer.end();
}

}  // namespace

void serveBlobTunnel(const Descriptor& socket, const tls::Context& context,
                     const StorageOptions& options, const api::identity::TokenIssuer& issuer,
                     const std::stop_token& stop) {
  const std::stop_callback hangUp(stop, [&] { ::shutdown(socket.get(), SHUT_RDWR); });
  TunnelClient client(socket, context);
  HttpClient storage(storageHttpOptions(options, stop));
  while (const auto request = client.readHead()) {
    if (request->header("Expect")) client.write("HTTP/1.1 100 Continue\r\n\r\n");
    relayToStorage(client, storage, readdress(*request, options, issuer));
    if (equalNoCase(request->header("Connection").value_or(""), "close")) return;
  }
}

}  // namespace batchite::emulator
