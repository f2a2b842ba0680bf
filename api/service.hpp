#pragma once

#include <random>
#include <string>
#include <vector>

#include "api/error_response.hpp"
#include "api/host.hpp"
#include "api/http.hpp"
#include "api/shared_key.hpp"
#include "api/target.hpp"

namespace batchite::api {

struct ServiceSettings {
  std::string account;
  std::string key;
  bool authenticate = true;
  std::vector<std::string> allowedHosts;
  bool strictImages = false;
};

/// The one entry to every plane, for sockets and in-process calls alike.
class Service {
 public:
  Service(ServiceSettings settings, Host& host);

  /// Replies at once, unless the answer needs the nodes' files or the clock to move.
  void handle(const Request& request, Reply reply);

  /// Gives a request the credential that its plane takes.
  void addCredential(Request& request) const;

 private:
  struct Pending;

  void dispatch(const Request& request, Pending& pending, const Reply& reply);
  void finish(Pending& pending, Response response);
  void requireSignature(const Request& request, const Target& target);
  void requireControlKey(const Request& request) const;

  ServiceSettings settings_;
  Host& host_;
  SharedKey sharedKey_;
  std::mt19937_64 requestIds_;
};

/// Whether the request is a control call, as against one of Azure's.
bool isControlCall(const Request& request);

}  // namespace batchite::api
