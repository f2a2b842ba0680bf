#pragma once

#include <functional>

#include "api/http/message.hpp"
#include "api/ports/run_ledger.hpp"
#include "emulator/blobs/linked_storage.hpp"
#include "emulator/config/options.hpp"
#include "emulator/engine/access.hpp"
#include "emulator/engine/proxy.hpp"
#include "emulator/engine/waiters.hpp"
#include "emulator/persistence/durability.hpp"
#include "emulator/platform/activity_count.hpp"
#include "emulator/platform/clock.hpp"
#include "emulator/platform/event_loop.hpp"
#include "emulator/platform/log.hpp"
#include "emulator/platform/sliced_work.hpp"

namespace batchite::emulator {

class HostedAccount;

/// What an emulator lends to its accounts, and to what drives them.
struct Facilities {
  const Options& options;
  EventLoop& loop;
  Log& log;
  api::RunLedger& ledger;
  const Clock& clock;
  const Access& access;
  LinkedStorage& storage;
  Proxy& proxy;
  Durability& durability;
  const ActivityCount& activity;
  SlicedWork& slicedWork;

  /// Takes a request that has come to the account's port.
  std::function<void(const api::Request&, HostedAccount&, api::Reply)> handle;
  // These call the `Pacer`'s methods of the same names.
  std::function<void()> catchUp;
  std::function<void(Waiters::Wait)> hold;
  /// What every real task gets besides Azure's own.
  std::function<const NameValues&()> taskVariables;
};

}  // namespace batchite::emulator
