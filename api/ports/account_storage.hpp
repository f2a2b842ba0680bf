#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/text.hpp"
#include "scheduler/transfers.hpp"

namespace batchite::api {

/// Something to do about the blob of an application package, or about containers.
struct PackageErrand {
  enum class Kind : std::uint8_t {
    reserve,  ///< Make its container, and remove a blob that an earlier package left there.
    find,
    remove,
    // Neither of these fails if it is done already. `found` says whether any container was there.
    makeContainers,
    removeContainers,  ///< An account that shares another's containers removes only empty ones.
  };

  Kind kind = Kind::find;
  std::string batchAccount;
  std::string application;
  std::string version;
  NameValues containers;  ///< Each by the name of its storage account.
};

struct StorageAccess {
  std::string key;
  /// Ends in a slash. Empty if no address takes requests that are signed under that name.
  std::string blobEndpoint;
};

struct StorageOutcome {
  bool found = false;
  std::string failure;  ///< Empty unless storage could not be reached, or refused.
};

/// Lets a handler ask storage without waiting. The handler sets `errand` and changes nothing. Its
/// request is then handled again from the start, with the `outcome`.
struct StorageTurn {
  std::optional<PackageErrand> errand;
  std::optional<StorageOutcome> outcome;
};

/// What the wire needs of Azure Storage. Calls and callbacks are on the wire's one thread.
class AccountStorage {
 public:
  virtual ~AccountStorage() = default;

  /// The name of the auto-storage account. Empty if none is linked.
  [[nodiscard]] virtual std::string linkedAccount() const = 0;
  /// The account whose containers that name leads to. Empty if no storage is linked.
  [[nodiscard]] virtual std::string holderOf(const std::string& name) const = 0;
  /// Besides those in the options, the linked storage serves just these names from now on.
  virtual void serveOnly(std::set<std::string> names) = 0;
  /// For a name that is served. Nothing if no storage is linked.
  [[nodiscard]] virtual std::optional<StorageAccess> accessTo(const std::string& name) const = 0;
  /// Empty unless the linked storage is known to be down.
  [[nodiscard]] virtual std::string whyDown() const = 0;
  // These two need a linked account.
  /// Lets a client read and write that one blob, for `packageUrlLifetime` of real time.
  [[nodiscard]] virtual std::string packageUrl(const std::string& application,
                                               const std::string& version) const = 0;
  virtual void runErrand(const PackageErrand& errand, std::function<void(StorageOutcome)> done) = 0;

  /// Writes the blob `destination.path` in the background, and logs a failure.
  virtual void uploadText(const scheduler::OutputFile& destination, std::string text) = 0;

  static constexpr std::chrono::hours packageUrlLifetime{4};
};

}  // namespace batchite::api
