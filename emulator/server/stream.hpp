#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/buffer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>

#include "emulator/tls/keyring.hpp"

namespace batchite::emulator {

/// Naming the executor spares each operation the copies of a type-erased one.
using TcpSocket =
    boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

/// A socket that can turn into TLS. Each operation calls `done(error, bytes)`.
class Stream {
 public:
  using Error = boost::system::error_code;
  /// One type for all of TLS, whose operations are slow to compile.
  using Done = std::function<void(Error, std::size_t)>;

  explicit Stream(TcpSocket socket) : socket_(std::move(socket)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  TcpSocket& socket() { return socket_; }
  [[nodiscard]] bool isSecure() const { return tls_ != nullptr; }

  /// `received` is the start of the handshake, already read. It must last until `done`.
  void beginTls(const tls::Context& context, boost::asio::const_buffer received, Done done) {
    // Asio's context takes over one reference.
    SSL_CTX_up_ref(context.get());
    boost::asio::ssl::context borrowed(context.get());
    tls_ = std::make_unique<Tls>(socket_, borrowed);
    tls_->async_handshake(Tls::server, received, std::move(done));
  }

  /// Tells the client that no more will come. The stream is then plain again.
  void endTls(Done done) {
    tls_->async_shutdown([this, done = std::move(done)](Error error) {
      tls_.reset();
      done(error, 0);
    });
  }

  void readSome(boost::asio::mutable_buffer buffer, auto done) {
    if (tls_) {
      tls_->async_read_some(buffer, Done(std::move(done)));
    } else {
      socket_.async_read_some(buffer, std::move(done));
    }
  }

  void writeSome(const std::array<boost::asio::const_buffer, 2>& buffers, auto done) {
    if (tls_) {
      tls_->async_write_some(buffers, Done(std::move(done)));
    } else {
      socket_.async_write_some(buffers, std::move(done));
    }
  }

 private:
  using Tls = boost::asio::ssl::stream<TcpSocket&>;

  TcpSocket socket_;
  std::unique_ptr<Tls> tls_;
};

}  // namespace batchite::emulator
