#include "emulator/routes/routed_client.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fmt/core.h>

#include "api/http/message.hpp"
#include "emulator/routes/served_files.hpp"

namespace batchite::emulator {
namespace {

constexpr int maxRoutedRedirects = 10;

std::optional<std::string_view> redirectIn(const HttpAnswer& answer) {
  return answer.status / 100 == 3 ? api::findNoCase(answer.headers, "Location") : std::nullopt;
}

std::string resolveLocation(std::string_view url, std::string_view location) {
  if (startsWithNoCase(location, "http://") || startsWithNoCase(location, "https://"))
    return std::string(location);
  const auto base = boost::urls::parse_uri(url.substr(0, url.find('?')));
  const auto reference = boost::urls::parse_uri_reference(location);
  boost::urls::url resolved;
  if (!base || !reference || !boost::urls::resolve(*base, *reference, resolved))
    throw HttpError("The server redirects to what is not a URL");
  return resolved.buffer();
}

std::string_view withoutLastSlash(std::string_view url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

/// Rewrites a server's redirect to itself, so that the client goes through the route again.
std::string locationForClient(const Route& route, const WebAddress& asked, std::string location) {
  const auto server = parseWebAddress(route.target);
  if (location.starts_with('/') && !location.starts_with("//"))
    location.insert(0, server->origin());
  const auto wanted = parseWebAddress(location);
  if (!wanted || wanted->origin() != server->origin() ||
      std::ranges::mismatch(server->segments, wanted->segments).in1 != server->segments.end()) {
    return location;
  }
  return fmt::format("{}{}{}{}", asked.origin(), withoutLastSlash(route.from.path),
                     wanted->pathAfter(server->segments.size()), wanted->query);
}

}  // namespace

RoutedClient::RoutedClient(const Routes* routes, const std::vector<std::string>& ownUrls,
                           HttpOptions options)
    : routes_(routes), stop_(options.stop), http_(std::move(options)) {
  for (const std::string& url : ownUrls) {
    if (const auto own = parseWebAddress(url)) ownOrigins_.push_back(own->origin());
  }
}

HttpAnswer RoutedClient::relay(const HttpCall& call) {
  return sendOnce(call, /*fromProxy=*/true);
}

HttpAnswer RoutedClient::send(const HttpCall& call) {
  if (routes_ == nullptr) return http_.send(call);
  if (!call.followRedirects) return sendOnce(call, /*fromProxy=*/false);
  HttpCall hop = call;
  bool isLast = false;
  hop.followRedirects = false;
  hop.onHead = [&](const HttpAnswer& head) {
    isLast = !redirectIn(head);
    if (isLast && call.onHead) call.onHead(head);
  };
  hop.onBody = [&](std::string_view piece) {
    if (isLast && call.onBody) call.onBody(piece);
  };
  for (int redirects = 0; redirects <= maxRoutedRedirects; ++redirects) {
    HttpAnswer answer = sendOnce(hop, /*fromProxy=*/false);
    const auto location = redirectIn(answer);
    if (!location) return answer;
    hop.url = resolveLocation(hop.url, *location);
    std::erase_if(hop.headers, [](const NameValue& header) {
      return equalNoCase(header.name, "Authorization");
    });
  }
  throw HttpError(fmt::format("There were more than {} redirects", maxRoutedRedirects));
}

bool RoutedClient::isOwn(const WebAddress& address) const {
  return std::ranges::find(ownOrigins_, address.origin()) != ownOrigins_.end();
}

HttpAnswer RoutedClient::sendOnce(const HttpCall& call, bool fromProxy) {
  const auto address = parseWebAddress(call.url);
  if (!address || address->scheme.empty()) throw HttpError("That is not a valid HTTP or HTTPS URL");
  if (isOwn(*address)) return http_.send(call);
  const Route* route = routes_->find(*address);
  if (route == nullptr) {
    const bool passesProxy =
        address->scheme == "https" || routes_->takePlainHttp() || belongsToAzure(address->host);
    if (!fromProxy && (address->isLoopback() || !passesProxy)) return http_.send(call);
    throw NoRoute(fmt::format("batchite refused {}{}: {}", address->origin(), address->path,
                              whyNoRoute(*address)));
  }
  if (!route->isBlind() && address->hasDotSegments())
    return refuseCall(call, 400, "batchite routes no path that holds . or ..");
  switch (route->kind) {
    case Route::Kind::direct: return http_.send(call);
    case Route::Kind::server: return sendToServer(*route, *address, call);
    case Route::Kind::file:
    case Route::Kind::folder: break;
  }
  return serveLocally(*route, *address, call, stop_);
}

HttpAnswer RoutedClient::sendToServer(const Route& route, const WebAddress& address,
                                      HttpCall call) {
  const std::string rest = address.pathAfter(route.from.segments.size());
  call.url = fmt::format("{}{}{}", rest.empty() ? route.target : withoutLastSlash(route.target),
                         rest, address.query);
  call.headers.push_back({"X-Forwarded-Host", address.authority()});
  call.headers.push_back({"X-Forwarded-Proto", address.scheme});
  HttpAnswer answer;
  call.onHead = [&, tell = std::move(call.onHead)](const HttpAnswer& head) {
    answer = head;
    for (auto& [name, value] : answer.headers) {
      if (equalNoCase(name, "Location")) value = locationForClient(route, address, value);
    }
    if (tell) tell(answer);
  };
  http_.send(call);
  return answer;
}

}  // namespace batchite::emulator
