#pragma once

#include <algorithm>
#include <chrono>
#include <coroutine>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/buffer.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/socket_base.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "api/http/message.hpp"
#include "emulator/platform/system_calls.hpp"
#include "emulator/server/limits.hpp"
#include "emulator/server/request_parser.hpp"
#include "emulator/server/response_writer.hpp"
#include "emulator/server/server.hpp"
#include "emulator/server/stream.hpp"

namespace batchite::emulator {

/// One client's requests, answered one at a time. It goes through three phases, each a coroutine:
/// `greet`, `serve` and `linger`.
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
  ~Connection() {
    if (suspended_) suspended_.destroy();
    setUnsentBytes(0);
    open_->remove(this);
  }

  void start() {
    watchUntil(SteadyClock::now() + http_limits::idle);
    greet("");
  }

  /// When its client last got a step further. A header that trickles in is one step.
  [[nodiscard]] SteadyClock::time_point quietSince() const { return quietSince_; }
  [[nodiscard]] bool awaitsAnswer() const { return answer_ != nullptr; }
  [[nodiscard]] std::size_t unsentBytes() const { return unsentBytes_; }

  void close() {
    Error ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    stream_.socket().close(ignored);
    timer_.cancel();
    setUnsentBytes(0);
    open_->remove(this);
  }

 private:
  using Error = boost::system::error_code;

  // What `co_await` needs. Asio's `awaitable` would allocate for each operation.
  // NOLINTBEGIN(readability-identifier-naming)
  struct Phase {
    struct promise_type {
      explicit promise_type(Connection& owner, const auto&... /*arguments*/) : connection(owner) {}
      Phase get_return_object() { return {}; }
      std::suspend_never initial_suspend() { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() {
        connection.passExceptionToLoop();
        connection.close();
      }
      Connection& connection;
    };
  };
  /// An operation on the socket that has begun. Awaiting it gives its error.
  struct Operation : std::suspend_always {
    void await_suspend(std::coroutine_handle<> phase) { connection.suspended_ = phase; }
    Error await_resume() const { return connection.outcome_; }
    Connection& connection;
  };
  /// The handler is called only once the phase is suspended, because it mostly replies at once, and
  /// the answer should go out before the handler does the rest of its work.
  struct Answer : std::suspend_always {
    void await_suspend(std::coroutine_handle<> phase) {
      connection.suspended_ = phase;
      connection.dispatch(parser.takeRequest(), response);
    }
    Connection& connection;
    RequestParser& parser;
    api::Response& response;
  };
  // NOLINTEND(readability-identifier-naming)

  /// At the start of the connection, or of a tunnel in it. The first byte tells whether TLS comes.
  Phase greet(std::string tunnelHost) {  // NOLINT(performance-unnecessary-value-param)
    allow(http_limits::idle);
    if (input().empty()) {
      if (co_await read()) co_return close();
    }
    if (input().front() == tlsHandshakeRecord) {
      allow(http_limits::header);
      try {
        const Error error = co_await shakeHands(tunnelHost);
        if (error.category() == boost::asio::error::get_ssl_category()) {
          handlers_->handshakeFailed(error.message());
        }
        if (error) co_return close();
      } catch (const std::runtime_error& error) {
        handlers_->handshakeFailed(error.what());
        co_return close();
      }
    } else if (tunnelHost.empty() && handlers_->leaves("")) {
      while (isBeforeTarget()) {
        if (co_await read()) co_return close();
      }
      if (hasUrlAsTarget()) co_return leave("");
    }
    serve();
  }

  Phase serve() {
    for (bool goesOn = true; goesOn;) {
      allow(http_limits::idle);
      while (!skipEmptyLines()) {
        if (co_await read()) co_return close();
      }

      RequestParser parser;
      Error error = feed(parser);
      if (!parser.is_header_done()) allow(http_limits::header);
      while (!error && parser.wantsMore()) {
        if (parser.takeExpectation()) {
          output_.beginBare("HTTP/1.1 100 Continue\r\n\r\n");
          if (co_await write()) co_return close();
        }
        if (parser.is_header_done()) {
          allow(parser.isTooLarge() ? http_limits::drainPause : http_limits::bodyPause);
        }
        error = co_await read();
        if (!error) error = feed(parser);
      }

      Framing framing;
      api::Response response;
      if (auto refusal = refusalOf(error, parser)) {
        response = std::move(*refusal);
      } else {
        framing = parser.framing();
        const std::optional<std::string> tunnel = parser.tunnel();
        if (tunnel && !stream_.isSecure() && handlers_->leaves(*tunnel)) co_return leave(*tunnel);
        co_await Answer{{}, *this, parser, response};
        if (response.status == 0) co_return close();
        if (tunnel && response.status == 200) {
          output_.beginBare(tunnelGranted);
          if (co_await write()) co_return close();
          greet(tunnel->substr(0, tunnel->rfind(':')));
          co_return;
        }
      }

      output_.begin(std::move(response), framing);
      const bool servesFile = output_.holdsFile();
      if (servesFile) open_->addFile(this);
      countAnswer();
      if (framing.isRead) co_await otherWork();
      if (co_await write()) co_return close();
      setUnsentBytes(0);
      if (servesFile) open_->servingFiles.erase(this);
      goesOn = framing.keepAlive && !output_.fellShort();
    }
    linger();
  }

  /// Closing with input unread would reset the connection, and could cost the client its answer.
  Phase linger() {
    allow(http_limits::linger);
    if (stream_.isSecure()) co_await endTls();
    Error error;
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    stream_.socket().shutdown(boost::asio::socket_base::shutdown_send, error);
    do {
      input_.clear();
      error = co_await read();
    } while (!error && SteadyClock::now() < deadline_);
    close();
  }

  // Requests.

  std::string_view input() const {
    return {static_cast<const char*>(input_.data().data()), input_.size()};
  }

  /// Some clients end a body with a line break that they do not count. Returns whether more came.
  bool skipEmptyLines() {
    input_.consume(std::min(input().find_first_not_of("\r\n"), input_.size()));
    return input_.size() > 0;
  }

  Error feed(RequestParser& parser) {
    Error error;
    input_.consume(parser.feed(input_.data(), error));
    return error;
  }

  /// A body that is too large need not end well, since the handler refuses its request anyway.
  static std::optional<api::Response> refusalOf(const Error& error, const RequestParser& parser) {
    const auto refusal = [](int status, const std::string& cause) {
      return api::Response{.status = status,
                           .headers = {{.name = "Content-Type", .value = "text/plain"}},
                           .body = "Cannot read this as an HTTP request: " + cause + ".\n"};
    };
    if (!error) return std::nullopt;
    const Error headerLimit = boost::beast::http::error::header_limit;
    if (error.category() == headerLimit.category()) {
      return refusal(error == headerLimit ? 431 : 400, error.message());
    }
    if (parser.isTooLarge()) return std::nullopt;
    return error == boost::asio::error::operation_aborted
               ? refusal(408, "the rest of the request did not come in time")
               : refusal(400, "the request ends early");
  }

  /// Resumes the phase once `response` has been filled in.
  void dispatch(api::Request request, api::Response& response) try {
    answer_ = &response;
    deadline_ = SteadyClock::time_point::max();
    request.secure = stream_.isSecure();
    request.isAbandoned = [weak = weak_from_this()] {
      const auto self = weak.lock();
      return !self || self->closeIfClientHasLeft();
    };
    handlers_->request(request, [weak = weak_from_this()](api::Response&& given) {
      const auto self = weak.lock();
      if (!self || !self->awaitsAnswer()) return;
      *std::exchange(self->answer_, nullptr) = std::move(given);
      self->resume({});
    });
  } catch (const std::exception&) {
    passExceptionToLoop();
  }

  void countAnswer() {
    setUnsentBytes(output_.heldBytes());
    if (open_->unsentBytes <= http_limits::unsentBytes) return;
    // The time that the answer took is not its client's silence.
    quietSince_ = SteadyClock::now();
    open_->dropUnreadAnswers();
  }

  void setUnsentBytes(std::size_t bytes) {
    open_->unsentBytes -= std::exchange(unsentBytes_, bytes);
    open_->unsentBytes += bytes;
  }

  bool closeIfClientHasLeft() {
    if (hasPeerLeft(stream_.socket().native_handle())) close();
    return !stream_.socket().is_open();
  }

  // Clients of the proxy. One that sends plain HTTP gives whole URLs from its first request on.

  bool isBeforeTarget() const {
    constexpr std::size_t longestMethod = 16;
    return input_.size() <= longestMethod && input().find('\n') == std::string_view::npos &&
           input().find(' ') >= input_.size() - 1;
  }

  bool hasUrlAsTarget() const {
    std::string_view line = input();
    return takePart(line, " ") != "CONNECT" && startsWithNoCase(line, "h");
  }

  void leave(std::string tunnel) {
    Error error;
    ProxyClient client{Descriptor(stream_.socket().release(error)), std::move(tunnel),
                       std::string(input())};
    close();
    if (!error) handlers_->takeProxyClient(std::move(client));
  }

  // Operations on the socket. Each ends in `resume`.

  Operation shakeHands(const std::string& tunnelHost) {
    stream_.beginTls(handlers_->tlsContext(tunnelHost), input_.data(),
                     [self = shared_from_this()](Error error, std::size_t size) {
                       self->input_.consume(size);
                       self->resume(error);
                     });
    return {{}, *this};
  }

  Operation read() {
    constexpr std::size_t readBytes = 16UL * 1024;
    stream_.readSome(input_.prepare(readBytes),
                     [self = shared_from_this()](Error error, std::size_t size) {
                       self->input_.commit(size);
                       self->resume(error);
                     });
    return {{}, *this};
  }

  /// All of the message in `output_`.
  Operation write() {
    allow(http_limits::writePause);
    const auto [head, body] = output_.pending();
    stream_.writeSome({boost::asio::buffer(head), boost::asio::buffer(body)},
                      [self = shared_from_this()](Error error, std::size_t size) {
                        if (!error && self->output_.consume(size)) {
                          self->write();
                        } else {
                          self->resume(error);
                        }
                      });
    return {{}, *this};
  }

  /// Lets the loop run its queued work first. Reads that arrived together are then answered
  /// together, so a client wakes once for all of them, and their log lines are written before their
  /// answers.
  Operation otherWork() {
    boost::asio::post(stream_.socket().get_executor(),
                      [self = shared_from_this()] { self->resume({}); });
    return {{}, *this};
  }

  Operation endTls() {
    stream_.endTls(
        [self = shared_from_this()](Error error, std::size_t /*size*/) { self->resume(error); });
    return {{}, *this};
  }

  void resume(Error outcome) {
    outcome_ = outcome;
    std::exchange(suspended_, {}).resume();
  }

  /// The loop logs it. It must not unwind through a phase, which may have gone on or ended.
  void passExceptionToLoop() {
    boost::asio::post(stream_.socket().get_executor(),
                      [error = std::current_exception()] { std::rethrow_exception(error); });
  }

  // The deadline.

  /// The timer is left to find out when it fires, unless that would be too late, so a busy
  /// connection hardly ever touches it.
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
  boost::beast::flat_buffer input_;
  ResponseWriter output_;
  std::size_t unsentBytes_ = 0;  ///< Its share of those in `open_`.

  std::coroutine_handle<> suspended_;  ///< The phase that waits, which this owns meanwhile.
  Error outcome_;                      ///< Of the operation that it waited for.
  api::Response* answer_ = nullptr;    ///< Where it wants the handler's answer.
};

}  // namespace batchite::emulator
