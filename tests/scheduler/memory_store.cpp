#include "tests/scheduler/memory_store.hpp"

#include <utility>

#include "tests/scheduler/checkers.hpp"

namespace batchite::scheduler::testing {

using api::rows::Archive;

namespace {

Unsaved everythingOf(const Account& account) {
  Unsaved parts = api::rows::allPartsOf(account);
  parts.parts[Part::rules][""] = {""};
  return parts;
}

}  // namespace

void MemoryStore::save(Account& account, const Unsaved& parts, Table& table) {
  using Action = api::rows::Row::Action;
  api::rows::Rows rows;
  api::rows::saveAccount(account, "account", parts, *this, rows);
  for (api::rows::Row& row : rows) {
    const Table::key_type key(row.kind, row.owner, row.id);
    if (row.action == Action::put) table[key] = std::move(row.body);
    if (row.action == Action::erase) table.erase(key);
    if (row.action != Action::eraseOwned) continue;
    table.erase(table.lower_bound(key), table.lower_bound({std::get<0>(key), row.owner, "\xff"}));
  }
}

void MemoryStore::requireHeld(Account& account, std::string_view rule) {
  Table whole;
  save(account, everythingOf(account), whole);
  for (const auto& [key, body] : whole) {
    if (table_[key] == body) continue;
    expect(false, rule, std::get<0>(key) + ' ' + body + " is stored as " + table_[key]);
  }
  expect(whole.size() == table_.size(), rule, "a row is left over");
}

void MemoryStore::follow(Account& account) {
  const auto parts = std::exchange(account.unsaved, Unsaved{});
  // A data folder writes nothing unless a part is said to have changed, but for the time.
  const bool timeMoved = std::exchange(savedAt_, account.now()) != account.now();
  if (!parts || !parts->parts.empty() || timeMoved)
    save(account, parts ? *parts : everythingOf(account), table_);
  requireHeld(account, "every change to what is stored is noted");
}

std::unique_ptr<Account> MemoryStore::restore(const Settings& settings) {
  auto account = std::make_unique<Account>(settings, Time());
  api::rows::loadAccount(*account, "account", *this, *this);
  account->unsaved.emplace();
  requireHeld(*account, "a restored account is stored as it was");
  return account;
}

void MemoryStore::forEach(std::string_view /*account*/, std::string_view kind, const Visit& visit) {
  for (const auto& [key, body] : table_) {
    if (std::get<0>(key) == kind) visit(std::get<1>(key), std::get<2>(key), body);
  }
}

template <class Spec>
void MemoryStore::keep(Archive& archive, Spec& spec, const void* identity) {
  auto address = static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(identity));
  archive("spec", address);
  if (address == 0) return;
  if (archive.loading()) {
    spec = std::any_cast<Spec>(specs_.at(address));
  } else {
    specs_.try_emplace(address, spec);
  }
}

void MemoryStore::members(Archive& archive, PoolConfiguration& configuration) {
  keep(archive, configuration, configuration.document.get());
}

void MemoryStore::members(Archive& archive, JobSpec& spec) {
  keep(archive, spec, spec.document.get());
}

void MemoryStore::members(Archive& archive, ScheduleSpec& spec) {
  keep(archive, spec, spec.document.get());
}

void MemoryStore::members(Archive& archive, TaskSpec& task) {
  keep(archive, task.details, task.details.get());
}

void MemoryStore::members(Archive& archive, std::shared_ptr<const SpecialTask>& task) {
  keep(archive, task, task.get());
}

}  // namespace batchite::scheduler::testing
