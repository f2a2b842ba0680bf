#pragma once

#include <functional>
#include <memory>
#include <string>

#include "api/http/message.hpp"
#include "emulator/server/open_connections.hpp"
#include "emulator/tls/keyring.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}  // namespace boost::asio

namespace batchite::emulator {

/// HTTP/1.1 on one port, plain or over TLS. It runs on the one thread that runs `context`.
class Server {
 public:
  /// All are called on that thread.
  struct Handlers {
    /// It replies once, on that thread, at once or later. After 200 to `CONNECT`, the connection
    /// starts afresh as a tunnel to the host that was named.
    std::function<void(const api::Request&, api::Reply)> request;
    /// `tunnelHost` is empty outside a tunnel. It may throw `std::runtime_error`.
    std::function<tls::Context(const std::string& tunnelHost)> tlsContext;
    std::function<void(const std::string& cause)> handshakeFailed;
    /// Tunnels to this host, if there is one, leave the server: `takeTunnel` gets their sockets.
    std::string foreignHost;
    std::function<void(int socket)> takeTunnel;
  };

  /// Listens at once. Throws `std::runtime_error` with one line for the user if it cannot.
  Server(boost::asio::io_context& context, const std::string& host, int port, Handlers handlers,
         std::shared_ptr<OpenConnections> open);
  /// Call it on that thread, or after `context` has stopped. Open connections stay until they end.
  ~Server();

  [[nodiscard]] int port() const;

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace batchite::emulator
