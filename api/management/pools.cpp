// Pools have no state here. The data plane's readers judge them, and the scheduler keeps them.

#include "scheduler/pools/pools.hpp"

#include <array>
#include <utility>

#include "api/batch/call.hpp"
#include "api/batch/model/models.hpp"
#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/pool_input.hpp"
#include "api/management/pool_output.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management {
namespace {

using scheduler::Pool;

const Pool& namedPool(const Call& call) {
  return findOrRefuse(accountOf(call).state().pools, call.parameters[3], errors::poolNotFound);
}

Response getPool(const Call& call) {
  return itemAnswer(describePool(call, namedPool(call)));
}

/// ARM's ETags are the data plane's, marked as weak.
void checkETags(const Call& call, const Pool& pool) {
  Request strong{.method = call.request.method};
  for (const char* name : {"If-Match", "If-None-Match"}) {
    if (const auto tag = call.request.header(name)) {
      strong.headers.push_back({name, std::string(tag->substr(tag->starts_with("W/") ? 2 : 0))});
    }
  }
  batch::checkConditions(strong, pool.modified);
}

/// Clients resend what has not changed, so it is the values that are compared.
void requireEmptyForNewMachines(const Pool& pool, const scheduler::PoolConfiguration& wanted) {
  if (pool.nodes.empty() && pool.target == scheduler::ByTier<int>{}) return;
  const Value& before = batch::fromDocument(pool.configuration.document);
  const Value& next = batch::fromDocument(wanted.document);
  for (const batch::Field& field : batch::bodies::addPool.model->members) {
    if (field.isReadOnly || field.name == "displayName" ||
        batch::findListed(batch::bodies::patchPool.only, field.name)) {
      continue;
    }
    const Value& old = before[field.name];
    const Value& fresh = next[field.name];
    if (old != fresh && !(field.isList && old.children().empty() && fresh.children().empty())) {
      throw invalidState(std::string(field.name) + " can be changed only in an empty pool");
    }
  }
}

void updatePool(const Call& call, const Pool& pool, const WantedPool& wanted) {
  scheduler::requireActive(pool);
  requireEmptyForNewMachines(pool, wanted.spec.configuration);
  accountOf(call).commands().run(
      scheduler::reshapePool, pool, wanted.spec,
      scheduler::enumNamed<scheduler::Deallocation>(wanted.extras.deallocation)
          .value_or(scheduler::Deallocation::requeue));
}

Response keepExtras(const Call& call, PoolExtras extras) {
  AccountRecord& account = accountOf(call);
  const auto& pools = account.state().pools;
  extras.serial = namedPool(call).serial;
  account.pools[call.parameters[3]] = std::move(extras);
  if (account.pools.size() > pools.size()) {
    std::erase_if(account.pools, [&](const auto& entry) { return !pools.contains(entry.first); });
  }
  return getPool(call);
}

Response putPool(const Call& call) {
  const bool exists = accountOf(call).state().pools.contains(call.parameters[3]);
  const WantedPool wanted = readWantedPool(call, exists ? &namedPool(call) : nullptr);
  if (exists) {
    checkETags(call, namedPool(call));
    updatePool(call, namedPool(call), wanted);
  } else {
    if (call.request.header("If-Match")) throw BatchError(errors::conditionNotMet);
    accountOf(call).commands().run(scheduler::addPool, call.parameters[3], wanted.spec);
  }
  return keepExtras(call, wanted.extras);
}

Response patchPool(const Call& call) {
  const Pool& pool = namedPool(call);
  checkETags(call, pool);
  const WantedPool wanted = readWantedPool(call, &pool);
  updatePool(call, pool, wanted);
  return keepExtras(call, wanted.extras);
}

Response deletePool(const Call& call) {
  const AccountRecord& account = accountOf(call);
  if (!account.state().pools.contains(call.parameters[3])) return {.status = 204};
  const Pool& pool = namedPool(call);
  if (pool.state == scheduler::PoolState::active)
    account.commands().run(scheduler::deletePool, pool);
  return call.operations.begin(
      call,
      {.resultPath = account.id + "/poolOperationResults/delete-" + pool.id,
       .awaited = {Awaited::Kind::poolDeletion, account.account->name(), pool.id, pool.serial}});
}

Response stopPoolResize(const Call& call) {
  accountOf(call).commands().run(scheduler::stopResize, namedPool(call));
  return getPool(call);
}

Response disablePoolAutoScale(const Call& call) {
  accountOf(call).commands().run(scheduler::disableAutoScale, namedPool(call));
  return getPool(call);
}

Response listPools(const Call& call) {
  ById<Description> items;
  for (const auto& [id, pool] : accountOf(call).state().pools) items[id] = describePool(call, pool);
  return listAnswer(call, items, poolFilters());
}

}  // namespace

std::span<const Route> poolRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inBatchAccount, "/pools"}, listPools},
      {"PUT", {inBatchAccount, "/pools/{}"}, putPool},
      {"GET", {inBatchAccount, "/pools/{}"}, getPool},
      {"PATCH", {inBatchAccount, "/pools/{}"}, patchPool},
      {"DELETE", {inBatchAccount, "/pools/{}"}, deletePool},
      {"POST", {inBatchAccount, "/pools/{}/stopResize"}, stopPoolResize},
      {"POST", {inBatchAccount, "/pools/{}/disableAutoScale"}, disablePoolAutoScale},
  });
  return routes;
}

}  // namespace batchite::api::management
