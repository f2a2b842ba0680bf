#include "emulator/routes/direct_tunnel.hpp"

#include <array>
#include <cerrno>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/io/http_client.hpp"
#include "emulator/server/limits.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::milliseconds connectPatience = std::chrono::seconds(10);

/// Returns 0, or an `errno`.
int connectSocket(const Descriptor& socket, const addrinfo& peer, const std::stop_token& stop) {
  if (!socket ||
      (::connect(socket.get(), peer.ai_addr, peer.ai_addrlen) != 0 && errno != EINPROGRESS))
    return errno;
  const std::stop_callback hangUp(stop, [&] { ::shutdown(socket.get(), SHUT_RDWR); });
  pollfd connected{.fd = socket.get(), .events = POLLOUT};
  if (::poll(&connected, 1, static_cast<int>(connectPatience.count())) != 1) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

/// One direction of a tunnel. It never blocks, so a side that stops reading does not stall the
/// other direction.
class Flow {
 public:
  Flow(const Descriptor& from, const Descriptor& to) : from_(from.get()), to_(to.get()) {}

  [[nodiscard]] bool hasEnded() const { return ended_; }

  [[nodiscard]] pollfd awaited() const {
    if (ended_) return {.fd = -1};
    return unsent_.empty() ? pollfd{.fd = from_, .events = POLLIN}
                           : pollfd{.fd = to_, .events = POLLOUT};
  }

  /// Returns false if a side has failed.
  bool advance() {
    if (unsent_.empty()) {
      const ssize_t count = ::recv(from_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      if (count < 0) return errno == EAGAIN;
      ended_ = count == 0;
      if (ended_) return ::shutdown(to_, SHUT_WR) == 0;
      unsent_ = {buffer_.data(), static_cast<std::size_t>(count)};
    }
    const ssize_t sent = ::send(to_, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN;
    unsent_.remove_prefix(static_cast<std::size_t>(sent));
    return true;
  }

 private:
  int from_;
  int to_;
  std::vector<char> buffer_ = std::vector<char>(64UL * 1024);
  std::string_view unsent_;
  bool ended_ = false;
};

}  // namespace

Descriptor connectDirectly(const WebAddress& end, const std::stop_token& stop) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int unknown =
      ::getaddrinfo(end.host.c_str(), std::to_string(end.port).c_str(), &hints, &first);
  if (unknown != 0) throw std::runtime_error(::gai_strerror(unknown));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);

  std::string failure = "it has only link-local addresses, which are refused";
  for (const addrinfo* peer = first; peer != nullptr && !stop.stop_requested();
       peer = peer->ai_next) {
    if (isLinkLocal(*peer->ai_addr)) continue;
    Descriptor socket(::socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (const int error = connectSocket(socket, *peer, stop)) {
      failure = std::generic_category().message(error);
      continue;
    }
    const int on = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
  }
  throw std::runtime_error(failure);
}

void spliceSockets(const Descriptor& client, const Descriptor& server,
                   const std::stop_token& stop) {
  const std::stop_callback hangUp(stop, [&] {
    ::shutdown(client.get(), SHUT_RDWR);
    ::shutdown(server.get(), SHUT_RDWR);
  });
  const auto patience =
      static_cast<int>(std::chrono::milliseconds(http_limits::directIdle).count());
  Flow up(client, server);
  Flow down(server, client);
  while (!(up.hasEnded() && down.hasEnded()) && !stop.stop_requested()) {
    std::array awaited{up.awaited(), down.awaited()};
    const int ready = ::poll(awaited.data(), awaited.size(), patience);
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0 || (awaited[1].revents != 0 && !down.advance()) ||
        (awaited[0].revents != 0 && !up.advance())) {
      return;
    }
  }
}

}  // namespace batchite::emulator
