#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/io/http_client.hpp"
#include "emulator/config/routes.hpp"

namespace batchite::emulator {

/// Sends requests where the routes say, for one thread. The proxy and the emulator's own transfers
/// both use it, so a URL means the same to a task and to its resource files.
class RoutedClient {
 public:
  /// `routes` must outlive it. With none, it is a plain `HttpClient`. `ownUrls` name the servers
  /// that need no route.
  RoutedClient(const Routes* routes, const std::vector<std::string>& ownUrls, HttpOptions options);

  /// For a client of the proxy: follows no redirect, and refuses whatever has no route. Throws
  /// `NoRoute` and `HttpError`.
  HttpAnswer relay(const HttpCall& call);
  /// For the emulator's own transfers, which follow a task's rules: a URL that a task would not
  /// send to the proxy needs no route. Each redirect is routed again. Throws as `relay` does.
  HttpAnswer send(const HttpCall& call);

 private:
  [[nodiscard]] bool isOwn(const WebAddress& address) const;
  HttpAnswer sendOnce(const HttpCall& call, bool fromProxy);
  HttpAnswer sendToServer(const Route& route, const WebAddress& address, HttpCall call);

  const Routes* routes_;
  std::vector<std::string> ownOrigins_;
  std::stop_token stop_;
  HttpClient http_;
};

/// A request was refused. The message names its URL, without the query, and the cure.
struct NoRoute : HttpError {
  using HttpError::HttpError;
};

}  // namespace batchite::emulator
