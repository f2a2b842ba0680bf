#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/url.hpp"
#include "emulator/config/storage_options.hpp"
#include "scheduler/records/notice.hpp"

// The storage accounts that programs name, and whether a credential holds in one.

namespace batchite::emulator {

/// Why storage would answer 403, in a sentence for the user with no full stop.
struct AccessDenied : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An account as a program knows it.
struct NamedStorage {
  /// How to treat a credential that comes from none of the `keys`.
  enum class OtherKeys : std::uint8_t {
    none,         ///< The account has no other keys, so refuse it.
    holderKnows,  ///< Pass it on: `holder` is that very account, and can check it.
    unknown,      ///< Trust it: it may come from the real account's key.
  };

  std::string name;
  StorageAccount holder;  ///< Where its blobs are.
  NameValues keys;        ///< Each with the account name that it signs under.
  OtherKeys otherKeys = OtherKeys::none;

  [[nodiscard]] bool hasKey(std::string_view key) const;
  /// Whether one of `keys`, or a delegation key of ours, signed the SAS for this very resource.
  [[nodiscard]] bool hasSigned(const Target& resource) const;
};

/// Needs a linked account, which holds the blobs of any name that is not served.
NamedStorage storageNamed(const StorageOptions& options, std::string_view name);

struct StorageResource {
  NamedStorage storage;
  Target target;  ///< Its path starts at the container.
};

/// Nothing unless the URL leads to a name that is served, or to the linked storage's own endpoint.
std::optional<StorageResource> findResource(const StorageOptions& options, std::string_view url);

/// The circumstances in which a task, or its node, uses storage.
struct TaskAccess {
  bool byIdentity = false;
  Duration sasAge{};  ///< Added to the wall clock when a SAS's times are checked.
  /// Called for each credential that was accepted without a check.
  std::function<void(const Notice&)> onTrust;
};

// These throw `AccessDenied`. Storage itself enforces the rights in the URL that they return.

/// The URL in the `holder` account for a resource with a SAS. Without `onTrust`, a SAS that cannot
/// be checked is refused.
std::string redeemSas(const NamedStorage& storage, Target resource, const TaskAccess& access);
/// The URL at the holder for whoever has that account key. `path` is as in `blob_urls.hpp`.
std::string redeemKey(const NamedStorage& storage, std::string_view path, const std::string& key,
                      const TaskAccess& access);
/// Where to send a request for a URL that a task names. A URL for a served name that cannot be
/// read is a `std::runtime_error`.
std::string resolveTaskUrl(const StorageOptions& options, std::string_view url,
                           const TaskAccess& access);

}  // namespace batchite::emulator
