#pragma once

#include <functional>
#include <memory>
#include <string>

#include "api/http.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}  // namespace boost::asio

namespace batchite::emulator {

/// HTTP/1.1 on one port. It runs on the one thread that runs `context`.
class Server {
 public:
  /// Called on that thread. It replies once, on that thread, at once or later.
  using Handler = std::function<void(api::Request, api::Reply)>;

  /// Listens at once. Throws `std::runtime_error` with one line for the user if it cannot.
  Server(boost::asio::io_context& context, const std::string& host, int port, Handler handler);
  /// Call it on that thread, or after `context` has stopped. Open connections stay until they end.
  ~Server();

  [[nodiscard]] int port() const;

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace batchite::emulator
