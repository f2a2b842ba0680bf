#include "emulator/blobs/blob_credentials.hpp"

#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include <fmt/core.h>

#include "base/crypto.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/signatures.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {
namespace {

std::string linkedUrlOf(const Target& resource, const StorageOptions& options) {
  const StorageAccount& account = *options.account;
  const std::string_view signature = api::findNoCase(resource.query, "sig").value_or("");
  for (const std::string& name : {options.productionName, account.name}) {
    if (equalInConstantTime(signature, sasSignature(name, account.key, resource))) {
      return urlSignedAgain(account, resource);
    }
  }
  return withParameters(account.endpoint + resource.encodedPath, resource.query);
}

bool isAuthorizedForStorage(const api::Request& request, const Target& target,
                            const StorageAccount& account,
                            const api::identity::TokenIssuer& issuer) {
  std::string_view credential = request.header("Authorization").value_or("");
  const std::string_view scheme = takePart(credential, " ");
  if (equalNoCase(scheme, "Bearer")) {
    const auto checked = issuer.check(credential, wallTime());
    const auto* claims = std::get_if<api::identity::Claims>(&checked);
    return claims != nullptr && claims->job.empty();
  }
  const std::string_view name = takePart(credential, ":");
  return scheme == "SharedKey" &&
         equalInConstantTime(credential, sharedKeySignature(name, account.key, request.method,
                                                            target, request.headers));
}

void signForStorage(HttpCall& call, const StorageAccount& account) {
  std::erase_if(call.headers, [](const NameValue& header) {
    return equalNoCase(header.name, "Authorization") || equalNoCase(header.name, "Date") ||
           equalNoCase(header.name, "x-ms-date");
  });
  call.headers.push_back({"x-ms-date", formatHttpDate(wallTime())});
  const std::size_t path = call.url.find('/', call.url.find("//") + 2);
  const std::string signature =
      sharedKeySignature(account.name, account.key, call.method,
                         parseTarget(call.url.substr(path)).value(), call.headers);
  call.headers.push_back(
      {"Authorization", fmt::format("SharedKey {}:{}", account.name, signature)});
}

}  // namespace

HttpCall readdress(const api::Request& request, const StorageOptions& options,
                   const api::identity::TokenIssuer& issuer) {
  const auto target = parseTarget(request.target);
  if (!target) throw std::runtime_error("The request's URL cannot be read");
  HttpCall call{.method = request.method, .url = linkedUrlOf(*target, options)};
  for (NameValue header : request.headers) {
    const std::string name = lower(header.name);
    if (name == "host" || name == "connection" || name == "expect") continue;
    if (name == "x-ms-copy-source") {
      const auto source = productionResource(options, header.value);
      if (source) header.value = linkedUrlOf(*source, options);
    }
    call.headers.push_back(std::move(header));
  }
  if (isAuthorizedForStorage(request, *target, *options.account, issuer)) {
    signForStorage(call, *options.account);
  }
  return call;
}

}  // namespace batchite::emulator
