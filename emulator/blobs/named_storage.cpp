#include "emulator/blobs/named_storage.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "api/http/message.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/signatures.hpp"
#include "emulator/platform/clock.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

using OtherKeys = NamedStorage::OtherKeys;

/// People write URLs with blanks and accents as they are, and Azure fetches them.
std::string escapeTypedUrl(std::string_view url) {
  std::string escaped;
  for (const char letter : url.substr(0, url.find('#'))) {
    const bool plain = letter > ' ' && letter <= '~';
    escaped += plain ? std::string(1, letter) : percentEncode({&letter, 1});
  }
  return escaped;
}

std::string hostOfUrl(std::string_view url) {
  const std::string server = serverOf(url);
  return server.substr(0, server.find(':'));
}

std::optional<Target> resourceUnder(const std::vector<std::string>& bases, std::string_view url) {
  for (const std::string& base : bases) {
    if (!startsWithNoCase(url, base)) continue;
    if (auto resource = parseTarget(url.substr(base.size()))) return resource;
  }
  return std::nullopt;
}

/// Checks the times of a SAS, and of the delegation key that signed it.
void requireInTime(const NameValues& query, Duration age) {
  const Time now = after(wallTime(), age);
  const std::string aged =
      age > Duration::zero()
          ? fmt::format(", counting advances of {} since it was given", formatDuration(age))
          : "";
  for (const auto& [what, start, expiry] :
       {std::array{"The SAS", "st", "se"}, std::array{"The SAS's delegation key", "skt", "ske"}}) {
    const auto from = parseTime(api::findNoCase(query, start).value_or(""));
    const auto until = parseTime(api::findNoCase(query, expiry).value_or(""));
    if (from && now < *from) {
      throw AccessDenied(fmt::format("{} is not valid until {}{}", what, formatTime(*from), aged));
    }
    if (until && now >= *until) {
      throw AccessDenied(fmt::format("{} expired at {}{}", what, formatTime(*until), aged));
    }
  }
}

Notice uncheckedCredential(const std::string& account) {
  return {notices::uncheckedStorageKey, "storage account " + account,
          "A key, or the signature of a SAS, was taken on trust: the account's key is not known."};
}

void noteUnenforcedLimits(const std::string& account, const NameValues& query,
                          const TaskAccess& access) {
  if (!access.onTrust) return;
  for (const char* limit : {"sip", "sduoid", "saoid", "suoid"}) {
    if (!api::findNoCase(query, limit)) continue;
    access.onTrust(
        {notices::onlyEchoed, "storage account " + account,
         fmt::format("A SAS limits who may use it with `{}`, which is not enforced.", limit)});
  }
}

}  // namespace

bool NamedStorage::hasKey(std::string_view key) const {
  return std::ranges::any_of(
      keys, [&](const NameValue& known) { return equalInConstantTime(known.value, key); });
}

bool NamedStorage::hasSigned(const Target& resource) const {
  const std::string_view signature = api::findNoCase(resource.query, "sig").value_or("");
  if (api::findNoCase(resource.query, "skoid")) {
    const std::string key = delegationKey(name, holder.key, resource.query);
    return equalInConstantTime(signature, sasSignature(name, key, resource));
  }
  return std::ranges::any_of(keys, [&](const NameValue& key) {
    return equalInConstantTime(signature, sasSignature(key.name, key.value, resource));
  });
}

NamedStorage storageNamed(const StorageOptions& options, std::string_view name) {
  NamedStorage storage{lower(name), options.holderOf(lower(name))};
  const StorageAccount& holder = storage.holder;
  storage.keys = {{storage.name, holder.key}};
  if (holder.name != storage.name) storage.keys.push_back({holder.name, holder.key});

  const auto given = std::ranges::find(options.names, storage.name, &StorageName::name);
  const bool isGiven = given != options.names.end();
  const bool saidUnknown = isGiven && given->keyIsUnknown;
  if (!saidUnknown && isGiven && !given->key.empty()) {
    storage.keys.push_back({storage.name, given->key});
  } else if (!saidUnknown && holder.name == storage.name) {
    storage.otherKeys = options.azurite ? OtherKeys::none : OtherKeys::holderKnows;
  } else if (saidUnknown || !options.live->hasAdded(storage.name)) {
    storage.otherKeys = OtherKeys::unknown;
  }
  return storage;
}

std::optional<StorageResource> findResource(const StorageOptions& options, std::string_view url) {
  if (!options.account) return std::nullopt;
  if (const std::string host = hostOfUrl(url); options.servesHost(host)) {
    auto resource = resourceUnder(
        {"https://" + host, "https://" + host + ":443", "http://" + host, "http://" + host + ":80"},
        url);
    if (!resource) return std::nullopt;
    return StorageResource{storageNamed(options, host.substr(0, host.find('.'))),
                           std::move(*resource)};
  }
  for (const StorageAccount& holder : options.holders()) {
    std::vector<std::string> endpoints{holder.endpoint};
    for (const std::string& server : options.formerServers)
      endpoints.push_back(server + '/' + holder.name);
    if (auto resource = resourceUnder(endpoints, url)) {
      return StorageResource{
          {holder.name, holder, {{holder.name, holder.key}}, OtherKeys::holderKnows},
          std::move(*resource)};
    }
  }
  return std::nullopt;
}

std::string redeemSas(const NamedStorage& storage, Target resource, const TaskAccess& access) {
  requireInTime(resource.query, access.sasAge);
  noteUnenforcedLimits(storage.name, resource.query, access);
  if (!storage.hasSigned(resource)) {
    if (storage.otherKeys == OtherKeys::none) {
      throw AccessDenied(
          fmt::format("No key of {0} signed the SAS for this resource; if the real account's key "
                      "did, use `--storage-name {0}:KEY` or `{0}:unknown`",
                      storage.name));
    }
    if (storage.otherKeys == OtherKeys::holderKnows || !access.onTrust) {
      return withParameters(storage.holder.endpoint + resource.encodedPath, resource.query);
    }
    access.onTrust(uncheckedCredential(storage.name));
  }
  // Drop the start time. It has been checked here, and storage would check it by the wall clock
  // alone.
  std::erase_if(resource.query, [](const NameValue& parameter) {
    return parameter.name == "st" && parseTime(parameter.value);
  });
  return urlSignedAgain(storage.holder, std::move(resource));
}

std::string redeemKey(const NamedStorage& storage, std::string_view path, const std::string& key,
                      const TaskAccess& access) {
  StorageAccount account = storage.holder;
  if (storage.hasKey(key)) return urlWithOwnAccess(account, path);
  if (storage.otherKeys == OtherKeys::none || !decodeBase64(key)) {
    throw AccessDenied(
        fmt::format("The key is not one of {0}; if it is the real account's, use `--storage-name "
                    "{0}:KEY` or `{0}:unknown`",
                    storage.name));
  }
  if (storage.otherKeys == OtherKeys::unknown && access.onTrust) {
    access.onTrust(uncheckedCredential(storage.name));
  } else {
    account.key = key;
  }
  return urlWithOwnAccess(account, path);
}

std::string resolveTaskUrl(const StorageOptions& options, std::string_view url,
                           const TaskAccess& access) {
  std::string escaped = escapeTypedUrl(url);
  const auto found = findResource(options, escaped);
  const bool isServed = options.servesHost(hostOfUrl(escaped));
  if (!found) {
    // A URL for a served name must not be passed on unchanged, since it would reach the real
    // account.
    if (isServed) {
      throw std::runtime_error(
          "The URL has no path, an unusual port, or a % that starts no escape");
    }
    if (hasSignature(escaped)) requireInTime(queryOf(escaped), access.sasAge);
    return escaped;
  }
  const auto& [storage, resource] = *found;
  if (!hasSignature(escaped)) {
    return withParameters(access.byIdentity ? urlWithOwnAccess(storage.holder, resource.encodedPath)
                                            : storage.holder.endpoint + resource.encodedPath,
                          resource.query);
  }
  if (isServed && startsWithNoCase(escaped, "http:") &&
      api::findNoCase(resource.query, "spr") == "https") {
    throw AccessDenied("The SAS is only for HTTPS");
  }
  return redeemSas(storage, resource, access);
}

}  // namespace batchite::emulator
