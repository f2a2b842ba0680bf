#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <unordered_set>

#include "api/http/message.hpp"
#include "emulator/server/proxy_client.hpp"
#include "emulator/tls/keyring.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}  // namespace boost::asio

namespace batchite::emulator {

class Connection;

/// The connections on all of an emulator's ports, which share one budget of descriptors and one
/// of memory. Each enters and leaves by itself.
struct OpenConnections {
  std::unordered_set<Connection*> all;
  std::unordered_set<Connection*> servingFiles;  ///< These hold a second descriptor.
  std::size_t unsentBytes = 0;

  void addFile(Connection* connection) {
    makeRoom(connection);
    servingFiles.insert(connection);
  }
  void remove(Connection* connection) {
    all.erase(connection);
    servingFiles.erase(connection);
  }

  /// Closes those that have read nothing for longest, until the unsent answers are within the
  /// limit.
  void dropUnreadAnswers() const;
  /// If the budget of descriptors is spent, closes a connection other than `spared`.
  void makeRoom(const Connection* spared = nullptr) const;
  /// The connection that has been quiet for longest. Those that await an answer are passed over,
  /// unless they are more than half of all. Null if there is none.
  [[nodiscard]] Connection* leastMissed(const Connection* spared = nullptr) const;
};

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
    /// Whether a client of the proxy leaves the server, unanswered, for `takeProxyClient`.
    std::function<bool(const std::string& tunnel)> leaves;
    std::function<void(ProxyClient)> takeProxyClient;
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
