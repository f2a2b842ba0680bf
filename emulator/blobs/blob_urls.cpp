#include "emulator/blobs/blob_urls.hpp"

#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "api/http/message.hpp"
#include "base/crypto.hpp"
#include "emulator/blobs/signatures.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {

std::string withBlobName(std::string_view containerUrl, std::string_view name) {
  std::string_view path = containerUrl.substr(0, containerUrl.find('?'));
  const std::string_view query = containerUrl.substr(path.size());
  if (path.ends_with('/')) path.remove_suffix(1);
  return fmt::format("{}/{}{}", path, percentEncode(name, "/"), query);
}

std::string withParameters(std::string url, const NameValues& parameters) {
  for (const auto& [name, value] : parameters) {
    const char separator = url.find('?') == std::string::npos ? '?' : '&';
    url += fmt::format("{}{}={}", separator, percentEncode(name), percentEncode(value));
  }
  return url;
}

std::string serverOf(std::string_view url) {
  takePart(url, "/");
  takePart(url, "/");
  return lower(takePart(url, "/?"));
}

NameValues queryOf(std::string_view url) {
  takePart(url, "?");
  return parseQuery(url).value_or(NameValues());
}

bool hasSignature(std::string_view url) {
  return api::findNoCase(queryOf(url), "sig").has_value();
}

std::string sasTime(Time time) {
  return formatTime(std::chrono::floor<std::chrono::seconds>(time));
}

std::string urlWithOwnAccess(const StorageAccount& account, std::string_view path) {
  const std::string expiry = sasTime(wallTime() + std::chrono::days(1));
  return urlSignedAgain(account,
                        {.encodedPath = std::string(path),
                         .query = {{"ss", "b"}, {"srt", "co"}, {"sp", "rwdlac"}, {"se", expiry}}});
}

std::string urlForOneBlob(const StorageAccount& account, std::string_view path, Time expiry) {
  Target blob = parseTarget(path).value();
  blob.query = {{"sr", "b"}, {"sp", "rw"}, {"se", sasTime(expiry)}};
  return urlSignedAgain(account, std::move(blob));
}

std::string urlSignedAgain(const StorageAccount& account, Target resource) {
  // Drop a delegation key's parameters, and the limits to HTTPS and to Azure's addresses.
  std::erase_if(resource.query, [](const NameValue& parameter) {
    const std::string& name = parameter.name;
    return name == "sig" || name == "sv" || name == "spr" || name == "sip" ||
           name.starts_with("sk") || name.ends_with("oid") || name == "scid";
  });
  resource.query.push_back({"sv", storageVersion});
  resource.query.push_back({"sig", sasSignature(account.name, account.key, resource)});
  return withParameters(account.endpoint + resource.encodedPath, resource.query);
}

std::string packageContainerPath(std::string_view batchAccount, std::string_view application) {
  std::string readable = lower(application.substr(0, 24));
  std::erase_if(readable, [](char letter) { return !isSpeltWith({&letter, 1}); });
  return fmt::format("/app-{}{}{}", readable, readable.empty() ? "" : "-",
                     shortDigest(lower(fmt::format("{}/{}", batchAccount, application))));
}

std::string packageBlobPath(std::string_view batchAccount, std::string_view application,
                            std::string_view version) {
  return packageContainerPath(batchAccount, application) + '/' + lower(version);
}

std::string shortDigest(std::string_view text) {
  return encodeHex(sha256(text).substr(0, 16));
}

}  // namespace batchite::emulator
