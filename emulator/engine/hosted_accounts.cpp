#include "emulator/engine/hosted_accounts.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace batchite::emulator {

HostedAccounts::HostedAccounts(Facilities shared)
    : shared_(std::move(shared)),
      home_(&add(shared_.options.account, shared_.options.key, shared_.options.port)) {}

HostedAccounts::~HostedAccounts() {
  for (const auto& [name, hosted] : all_) hosted->close();
  for (const auto& [name, hosted] : all_) hosted->finishServiceLog();
}

HostedAccount& HostedAccounts::add(const std::string& name, const std::string& key, int port) {
  auto hosted = std::make_shared<HostedAccount>(shared_, name, key);
  hosted->listen(port, connections_);
  return *all_.emplace(name, std::move(hosted)).first->second;
}

api::BatchAccount* HostedAccounts::find(std::string_view name) {
  const auto found = all_.find(name);
  return found != all_.end() ? &found->second->identity() : nullptr;
}

api::BatchAccount& HostedAccounts::open(const std::string& name) {
  return add(name, api::randomKey(), 0).identity();
}

void HostedAccounts::close(api::BatchAccount& account) {
  const auto entry = all_.extract(account.name());
  closedNames_.insert(entry.key());
  entry.mapped()->close();
  // Keep it alive for now, since the request that closes it may have come to its own port.
  shared_.loop.post([closed = entry.mapped()] {});
}

void HostedAccounts::beginAgain(const Roster& roster) {
  ++resets_;
  for (auto entry = all_.begin(); entry != all_.end();) {
    api::BatchAccount& account = entry++->second->identity();
    if (&account != &home() && !roster.accounts.contains(account.name())) close(account);
  }
  closedNames_ = roster.closedNames;
  for (const auto& [name, entry] : roster.accounts) {
    api::BatchAccount& account =
        reopen(name, entry.primaryKey.empty() ? shared_.options.key : entry.primaryKey, entry.port);
    if (!entry.secondaryKey.empty()) account.setKey(1, entry.secondaryKey);
    account.takesSharedKey = entry.takesSharedKey;
    account.takesEntraTokens = entry.takesEntraTokens;
    account.takesTaskTokens = entry.takesTaskTokens;
  }
}

/// An account that is open is emptied. It keeps its port, and so its clients' connections.
api::BatchAccount& HostedAccounts::reopen(const std::string& name, const std::string& key,
                                          int port) {
  if (const auto found = all_.find(name); found != all_.end()) {
    dispose(found->second->restart(key));
    return found->second->identity();
  }
  try {
    return add(name, key, port).identity();
  } catch (const std::runtime_error&) {
    HostedAccount& moved = add(name, key, 0);
    moved.warn(
        fmt::format("port {} is taken, so it now answers on port {}", port, moved.identity().port));
    return moved.identity();
  }
}

void HostedAccounts::dispose(std::shared_ptr<void> garbage) {
  ++disposals_;
  disposer_.post([this, garbage = std::move(garbage)]() mutable {
    garbage.reset();
    shared_.loop.post([this] {
      --disposals_;
      shared_.catchUp();
    });
  });
}

}  // namespace batchite::emulator
