#include "emulator/server/server.hpp"

#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emulator/server/connection.hpp"

namespace batchite::emulator {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;

// Sockets are made by hand because Asio's are not close-on-exec from the start, and another thread
// of the host program may start a process at any moment.
constexpr int newSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

/// Gives `descriptor` to `socket`, or else closes it.
template <class Socket>
boost::system::error_code adoptDescriptor(Socket& socket, Tcp protocol, int descriptor) {
  if (descriptor < 0) return {errno, boost::system::system_category()};
  boost::system::error_code error;
  socket.assign(protocol, descriptor, error);
  if (error) ::close(descriptor);
  return error;
}

}  // namespace

class Server::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& context, const Tcp::endpoint& address, Handlers handlers)
      : context_(context),
        acceptor_(context),
        pause_(context),
        handlers_(std::make_shared<const Handlers>(std::move(handlers))) {
    const int descriptor = ::socket(address.protocol().family(), SOCK_STREAM | newSocketFlags, 0);
    if (const auto error = adoptDescriptor(acceptor_, address.protocol(), descriptor)) {
      throw boost::system::system_error(error);
    }
    acceptor_.set_option(Tcp::acceptor::reuse_address(true));
    acceptor_.bind(address);
    acceptor_.listen();
    address_ = acceptor_.local_endpoint();
  }

  [[nodiscard]] int port() const { return address_.port(); }

  void awaitClient() {
    acceptor_.async_wait(Tcp::acceptor::wait_read,
                         [self = shared_from_this()](boost::system::error_code /*error*/) {
                           if (self->acceptor_.is_open()) self->acceptClients();
                         });
  }

  void close() {
    boost::system::error_code ignored;
    acceptor_.close(ignored);  // NOLINT(bugprone-unused-return-value)
  }

 private:
  void acceptClients() {
    constexpr int mostAtOnce = 64;  // Then those already connected get their turn.
    for (int count = 0; count < mostAtOnce; ++count) {
      TcpSocket socket(context_);
      const int descriptor = ::accept4(acceptor_.native_handle(), nullptr, nullptr, newSocketFlags);
      const auto error = adoptDescriptor(socket, address_.protocol(), descriptor);
      if (error == asio::error::would_block) break;
      if (error) {
        retryLater();
        return;
      }
      serve(std::move(socket));
    }
    awaitClient();
  }

  /// With no descriptor to spare the client stays in the queue, so waiting for one would spin.
  void retryLater() {
    pause_.expires_after(std::chrono::milliseconds(50));
    pause_.async_wait([self = shared_from_this()](boost::system::error_code /*error*/) {
      if (self->acceptor_.is_open()) self->acceptClients();
    });
  }

  void serve(TcpSocket socket) {
    boost::system::error_code ignored;
    socket.set_option(Tcp::no_delay(true), ignored);  // NOLINT(bugprone-unused-return-value)
    std::make_shared<Connection>(std::move(socket), handlers_)->start();
  }

  asio::io_context& context_;
  Tcp::acceptor acceptor_;
  Tcp::endpoint address_;
  asio::steady_timer pause_;
  std::shared_ptr<const Handlers> handlers_;
};

Server::Server(asio::io_context& context, const std::string& host, int port, Handlers handlers) {
  try {
    const Tcp::endpoint address(asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host),
                                static_cast<asio::ip::port_type>(port));
    listener_ = std::make_shared<Listener>(context, address, std::move(handlers));
  } catch (const boost::system::system_error& error) {
    const bool taken = error.code() == asio::error::address_in_use;
    throw std::runtime_error(
        fmt::format("cannot listen on {} port {}: {}", host, port,
                    taken ? "it is already in use; choose another port, or 0 for any free one"
                          : error.code().message()));
  }
  listener_->awaitClient();
}

Server::~Server() {
  listener_->close();
}

int Server::port() const {
  return listener_->port();
}

}  // namespace batchite::emulator
