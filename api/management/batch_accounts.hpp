#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/batch/model/models.hpp"
#include "api/management/bodies.hpp"
#include "api/management/resource_groups.hpp"
#include "api/ports/host.hpp"

namespace batchite::api::management {

inline constexpr std::string_view inBatchAccount =
    "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Batch/batchAccounts/{}";
inline constexpr std::string_view accountType = "Microsoft.Batch/batchAccounts";
/// For the whole emulator, since each account holds a port.
inline constexpr int batchAccountQuota = 100;

struct PackageRecord {
  Time modified;
  std::string format;
  std::optional<Time> activated;
};

struct ApplicationRecord {
  Time modified;
  std::optional<std::string> displayName;
  std::optional<std::string> defaultVersion;
  bool allowUpdates = true;
  ById<PackageRecord> packages;
};

/// What only the management plane knows of a pool.
struct PoolExtras {
  std::uint64_t serial = 0;  ///< Tells it from a later pool of the same name.
  std::string deallocation = "Requeue";
  Value settings{*batch::bodies::armPool.model};  ///< Its `identity` and `tags`.
};

/// An account as a resource.
struct AccountRecord {
  BatchAccount* account = nullptr;
  std::string id;
  std::string location;
  Time modified;
  Value settings;  ///< What its owner chose, with the defaults.
  ById<ApplicationRecord> applications;
  ById<PoolExtras> pools;
  ById<std::string> certificateFormats;

  [[nodiscard]] const scheduler::Account& state() const { return account->host().account(); }
  [[nodiscard]] scheduler::Commands commands() const { return account->host().commands(); }
  [[nodiscard]] PoolExtras extrasOf(const scheduler::Pool& pool) const;
};

struct HeldAccounts final : Holdings {
  ById<AccountRecord> records;

  [[nodiscard]] std::vector<Description> resources(const Call& call) const override;
  void release(const Call& call) override;
};

/// The account that the first three parameters name. Throws if there is none.
AccountRecord& accountOf(const Call& call);
/// The group that cannot be deleted, with the default account in it.
ResourceGroup makeHomeGroup(const std::string& subscription, const std::string& name,
                            BatchAccount& home);

/// The refusal of a change to one of a resource's `properties`.
BatchError cannotBeUpdated(std::string_view name, std::string reason);

/// The `id`, `name`, `type` and `etag` of something in an account. `type` is what
/// follows the account's, such as `pools`.
Description describeChild(const std::string& parentId, std::string_view type,
                          const std::string& name, Time modified);

}  // namespace batchite::api::management
