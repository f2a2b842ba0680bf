#include "emulator/server/server.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <sys/resource.h>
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

/// The other half of the descriptors is for tasks, their files and the host program.
std::size_t connectionBudget() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur / 2, 1, http_limits::connections);
}

}  // namespace

void OpenConnections::dropUnreadAnswers() const {
  std::vector<Connection*> holders;
  for (Connection* connection : all) {
    if (connection->unsentBytes() > 0) holders.push_back(connection);
  }
  const auto largest = [&] {
    return std::ranges::max(holders, {}, &Connection::unsentBytes)->unsentBytes();
  };
  while (holders.size() > 1 && unsentBytes - largest() > http_limits::unsentBytes) {
    const auto quietest = std::ranges::min_element(holders, {}, &Connection::quietSince);
    (*quietest)->close();
    holders.erase(quietest);
  }
}

void OpenConnections::makeRoom(const Connection* spared) const {
  if (all.size() + servingFiles.size() < connectionBudget()) return;
  if (Connection* connection = leastMissed(spared)) connection->close();
}

Connection* OpenConnections::leastMissed(const Connection* spared) const {
  struct Group {
    std::size_t size = 0;
    Connection* quietest = nullptr;
  } awaiting, others;
  for (Connection* connection : all) {
    if (connection == spared) continue;
    Group& group = connection->awaitsAnswer() ? awaiting : others;
    if (group.size++ == 0 || connection->quietSince() < group.quietest->quietSince()) {
      group.quietest = connection;
    }
  }
  return awaiting.size > others.size ? awaiting.quietest : others.quietest;
}

class Server::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& context, const Tcp::endpoint& address, Handlers handlers,
           std::shared_ptr<OpenConnections> open)
      : context_(context),
        acceptor_(context),
        pause_(context),
        handlers_(std::make_shared<const Handlers>(std::move(handlers))),
        open_(std::move(open)) {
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
    // A forked child of the host program has the socket too, and would keep the port open.
    ::shutdown(acceptor_.native_handle(), SHUT_RDWR);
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
      // `accept` reports a lack of descriptors even if no client is waiting. Only in the first
      // round do we know that one is.
      if (error && count == 0 &&
          !(error == asio::error::no_descriptors && closeQuietConnection())) {
        retryLater();
        return;
      }
      if (error) break;
      serve(std::move(socket));
    }
    awaitClient();
  }

  bool closeQuietConnection() {
    Connection* connection = open_->leastMissed();
    const auto now = Connection::SteadyClock::now();
    if (connection == nullptr || now - connection->quietSince() < http_limits::quietWhenShort) {
      return false;
    }
    connection->close();
    return true;
  }

  /// With no descriptor to spare the client stays in the queue, so waiting for one would spin.
  void retryLater() {
    pause_.expires_after(std::chrono::milliseconds(50));
    pause_.async_wait([self = shared_from_this()](boost::system::error_code /*error*/) {
      if (self->acceptor_.is_open()) self->awaitClient();
    });
  }

  void serve(TcpSocket socket) {
    open_->makeRoom();
    boost::system::error_code ignored;
    socket.set_option(Tcp::no_delay(true), ignored);  // NOLINT(bugprone-unused-return-value)
    std::make_shared<Connection>(std::move(socket), handlers_, open_)->start();
  }

  asio::io_context& context_;
  Tcp::acceptor acceptor_;
  Tcp::endpoint address_;
  asio::steady_timer pause_;
  std::shared_ptr<const Handlers> handlers_;
  std::shared_ptr<OpenConnections> open_;
};

Server::Server(asio::io_context& context, const std::string& host, int port, Handlers handlers,
               std::shared_ptr<OpenConnections> open) {
  try {
    const Tcp::endpoint address(asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host),
                                static_cast<asio::ip::port_type>(port));
    listener_ = std::make_shared<Listener>(context, address, std::move(handlers), std::move(open));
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
