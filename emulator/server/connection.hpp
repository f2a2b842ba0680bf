#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/buffer.hpp>
#include <boost/asio/socket_base.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/status.hpp>
#include <poll.h>

#include "api/http/message.hpp"
#include "emulator/server/limits.hpp"
#include "emulator/server/request_parser.hpp"
#include "emulator/server/response_head.hpp"
#include "emulator/server/server.hpp"
#include "emulator/server/stream.hpp"

namespace batchite::emulator {

/// One client's requests, answered one at a time. Its first byte tells whether they come in TLS.
///
/// Its pending operations own it, and its timer is always among them until it closes. A `Reply`
/// does not, so one may outlive the `io_context`.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using SteadyClock = std::chrono::steady_clock;

  Connection(TcpSocket socket, std::shared_ptr<const Server::Handlers> handlers,
             std::shared_ptr<OpenConnections> open)
      : stream_(std::move(socket)),
        timer_(stream_.socket().get_executor()),
        handlers_(std::move(handlers)),
        open_(std::move(open)) {
    open_->all.insert(this);
  }
  ~Connection() { open_->remove(this); }

  void start() {
    watchUntil(SteadyClock::now() + http_limits::idle);
    beginRequest();
  }

  /// When its client last got a step further. A header that trickles in is one step.
  [[nodiscard]] SteadyClock::time_point quietSince() const { return quietSince_; }
  [[nodiscard]] bool awaitsAnswer() const { return deadline_ == SteadyClock::time_point::max(); }

  void close() {
    Error ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    stream_.socket().close(ignored);
    timer_.cancel();
    open_->remove(this);
  }

 private:
  using Error = boost::system::error_code;
  using Step = void (Connection::*)();

  static constexpr std::size_t readBytes = 16UL * 1024;
  static constexpr std::size_t pieceBytes = 64UL * 1024;

  void beginRequest() {
    parser_.emplace();
    isHead_ = false;
    headerIsTimed_ = false;
    allow(http_limits::idle);
    parse();
  }

  /// The type of a TLS handshake record, with which no HTTP method starts.
  bool inputStartsTls() const { return *static_cast<const char*>(input_.data().data()) == 0x16; }

  void beginTls() {
    allow(http_limits::header);
    try {
      stream_.beginTls(handlers_->tlsContext(tunnelHost_), input_.data(),
                       [self = shared_from_this()](Error error, std::size_t size) {
                         self->input_.consume(size);
                         self->afterHandshake(error);
                       });
    } catch (const std::runtime_error& error) {
      handlers_->handshakeFailed(error.what());
      close();
    }
  }

  void afterHandshake(Error error) {
    if (!error) {
      beginRequest();
      return;
    }
    if (error.category() == boost::asio::error::get_ssl_category()) {
      handlers_->handshakeFailed(error.message());
    }
    close();
  }

  void beginTunnel() {
    if (tunnelHost_ == handlers_->foreignHost) {
      Error error;
      const int socket = stream_.socket().release(error);
      close();
      if (!error) handlers_->takeTunnel(socket);
      return;
    }
    atFirstByte_ = true;
    beginRequest();
  }

  void parse() {
    if (input_.size() > 0 && std::exchange(atFirstByte_, false) && inputStartsTls()) {
      beginTls();
      return;
    }
    if (!parser_->got_some()) skipEmptyLines();
    Error error;
    input_.consume(parser_->feed(input_.data(), error));
    if (error) {
      refuse(error == boost::beast::http::error::header_limit ? 431 : 400, error.message());
      return;
    }
    const bool clientWaits = parser_->takeExpectation();
    if (parser_->is_done() || parser_->isTooLargeToDrain() ||
        (clientWaits && parser_->isTooLarge())) {
      dispatch();
    } else if (clientWaits) {
      head_ = "HTTP/1.1 100 Continue\r\n\r\n";
      write(&Connection::read);
    } else {
      read();
    }
  }

  /// Some clients end a body with a line break that they do not count.
  void skipEmptyLines() {
    const std::string_view text(static_cast<const char*>(input_.data().data()), input_.size());
    input_.consume(std::min(text.find_first_not_of("\r\n"), text.size()));
  }

  void read() {
    if (parser_->is_header_done()) {
      allow(parser_->isTooLarge() ? http_limits::drainPause : http_limits::bodyPause);
    } else if (parser_->got_some() && !std::exchange(headerIsTimed_, true)) {
      allow(http_limits::header);
    }
    stream_.readSome(input_.prepare(readBytes),
                     [self = shared_from_this()](Error error, std::size_t size) {
                       self->input_.commit(size);
                       self->afterRead(error);
                     });
  }

  void afterRead(Error error) {
    if (!error) {
      parse();
    } else if (parser_->isTooLarge()) {
      dispatch();
    } else if (!parser_->got_some()) {
      close();
    } else if (error == boost::asio::error::operation_aborted) {
      refuse(408, "the rest of the request did not come in time");
    } else {
      refuse(400, "the request ends early");
    }
  }

  void dispatch() {
    api::Request request = parser_->takeRequest();
    isHead_ = request.method == "HEAD";
    keepAlive_ = parser_->is_done() && parser_->keep_alive();
    deadline_ = SteadyClock::time_point::max();
    request.secure = stream_.isSecure();
    request.isAbandoned = [weak = weak_from_this()] {
      const auto self = weak.lock();
      return !self || self->closeIfClientHasLeft();
    };
    if (request.method == "CONNECT") {
      requestedTunnel_ = lower(request.target.substr(0, request.target.rfind(':')));
    }
    handlers_->request(request, [weak = weak_from_this()](api::Response response) {
      if (const auto self = weak.lock()) self->respond(std::move(response));
    });
  }

  bool closeIfClientHasLeft() {
    pollfd socket{.fd = stream_.socket().native_handle(), .events = POLLRDHUP};
    if (::poll(&socket, 1, 0) > 0) close();
    return !stream_.socket().is_open();
  }

  void refuse(int status, const std::string& cause) {
    keepAlive_ = false;
    respond({.status = status,
             .headers = {{.name = "Content-Type", .value = "text/plain"}},
             .body = "Cannot read this as an HTTP request: " + cause + ".\n"});
  }

  void respond(api::Response response) {
    namespace http = boost::beast::http;
    if (response.status == 0) {
      close();
      return;
    }
    if (auto host = std::exchange(requestedTunnel_, {}); host && response.status == 200) {
      tunnelHost_ = std::move(*host);
      head_ = "HTTP/1.1 200 Connection established\r\n\r\n";
      write(&Connection::beginTunnel);
      return;
    }
    Framing framing{.standardReason = http::obsolete_reason(http::int_to_status(response.status))};
    if (response.status != 204 && response.status != 304) {
      const bool lengthIsGiven = response.length && (isHead_ || response.stream);
      framing.contentLength = lengthIsGiven ? *response.length : response.body.size();
    }
    if (!keepAlive_ || parser_->isHttp10())
      framing.connection = keepAlive_ ? "keep-alive" : "close";
    writeResponseHead(head_, response, framing);

    if (!isHead_ && framing.contentLength) {
      if (response.stream) {
        open_->makeRoom(this);
        open_->servingFiles.insert(this);
        source_ = std::move(response.stream);
        unread_ = *framing.contentLength;
        readPiece();
      } else {
        body_ = std::move(response.body);
      }
    }
    write(&Connection::continueResponse);
  }

  void readPiece() {
    body_.resize(std::min<std::uint64_t>(unread_, pieceBytes));
    if (!body_.empty()) body_.resize(source_->read(body_));
    unread_ -= body_.size();
    if (body_.empty() && unread_ > 0) {
      // Only a close can tell the client that the promised length will not come.
      unread_ = 0;
      keepAlive_ = false;
    }
  }

  void continueResponse() {
    if (unread_ > 0) {
      head_.clear();
      readPiece();
      write(&Connection::continueResponse);
      return;
    }
    if (std::exchange(source_, nullptr)) open_->servingFiles.erase(this);
    std::string().swap(body_);  // An idle connection must not hold on to a large answer.
    if (keepAlive_) {
      beginRequest();
      return;
    }
    allow(http_limits::linger);
    if (stream_.isSecure()) {
      stream_.endTls([self = shared_from_this()](Error /*error*/) { self->endOutput(); });
    } else {
      endOutput();
    }
  }

  void endOutput() {
    Error ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    stream_.socket().shutdown(boost::asio::socket_base::shutdown_send, ignored);
    discardInput();
  }

  /// Writes `head_` and `body_`, less the bytes already `sent`.
  void write(Step next, std::size_t sent = 0) {
    if (sent == head_.size() + body_.size()) {
      (this->*next)();
      return;
    }
    allow(http_limits::writePause);
    const std::array<boost::asio::const_buffer, 2> rest{
        boost::asio::buffer(head_) + sent,
        boost::asio::buffer(body_) + (sent - std::min(sent, head_.size()))};
    stream_.writeSome(rest, [self = shared_from_this(), next, sent](Error error, std::size_t size) {
      if (error) {
        self->close();
      } else {
        self->write(next, sent + size);
      }
    });
  }

  /// Closing with input unread would reset the connection, and could cost the client its answer.
  void discardInput() {
    input_.clear();
    stream_.socket().async_read_some(
        input_.prepare(pieceBytes), [self = shared_from_this()](Error error, std::size_t /*size*/) {
          if (error || SteadyClock::now() >= self->deadline_) {
            self->close();
          } else {
            self->discardInput();
          }
        });
  }

  /// Sets the deadline. The timer is left to find out when it fires, unless that would be too late,
  /// so a busy connection hardly ever touches it.
  void allow(std::chrono::seconds time) {
    quietSince_ = SteadyClock::now();
    deadline_ = quietSince_ + time;
    if (deadline_ < timer_.expiry()) watchUntil(deadline_);
  }

  void watchUntil(SteadyClock::time_point time) {
    timer_.expires_at(time);
    timer_.async_wait([self = shared_from_this()](Error error) {
      if (!error && self->stream_.socket().is_open()) self->checkDeadline();
    });
  }

  void checkDeadline() {
    const auto now = SteadyClock::now();
    Error ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    if (now >= deadline_) stream_.socket().cancel(ignored);
    // The cancellation misses an operation that has just finished, so look again soon.
    watchUntil(now >= deadline_ ? now + std::chrono::seconds(1) : deadline_);
  }

  Stream stream_;
  boost::asio::steady_timer timer_;
  SteadyClock::time_point quietSince_;
  SteadyClock::time_point deadline_;
  std::shared_ptr<const Server::Handlers> handlers_;
  std::shared_ptr<OpenConnections> open_;

  bool atFirstByte_ = true;
  std::optional<std::string> requestedTunnel_;  ///< While a `CONNECT` awaits its answer.
  std::string tunnelHost_;

  boost::beast::flat_buffer input_;
  std::optional<RequestParser> parser_;
  bool headerIsTimed_ = false;
  bool isHead_ = false;
  bool keepAlive_ = false;

  std::string head_;
  std::string body_;  ///< The whole body, or the current piece of `source_`.
  std::shared_ptr<api::BodyStream> source_;
  std::uint64_t unread_ = 0;
};

}  // namespace batchite::emulator
