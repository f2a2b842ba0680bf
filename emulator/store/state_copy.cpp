#include "emulator/store/state_copy.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/management/state.hpp"
#include "api/stored/account_rows.hpp"
#include "api/stored/management_rows.hpp"
#include "api/stored/record_members.hpp"
#include "emulator/engine.hpp"
#include "scheduler/restore.hpp"

namespace batchite::emulator {
namespace {

using api::stored::Archive;

constexpr std::string_view rosterKind = "emulator";
constexpr std::string_view storedClockKind = "clock";

api::stored::Row singleRow(std::string_view kind, auto& record) {
  return {.kind = kind, .body = Archive::save([&](Archive& archive) { record.members(archive); })};
}

template <class Record>
std::optional<Record> readSingleRow(Database& database, std::string_view kind) {
  std::optional<Record> record;
  database.forEach("", kind, [&](const auto&, const auto&, std::string_view body) {
    Archive::load(body, [&](Archive& archive) { record.emplace().members(archive); });
  });
  return record;
}

std::string storedFormOf(std::vector<scheduler::Rule> rules) {
  return Archive::save([&](Archive& archive) { archive("rules", rules); });
}

}  // namespace

Roster StateCopy::roster() const {
  const Options& options = engine_.options();
  Roster roster{options.account, options.subscription, options.resourceGroup};
  roster.closedNames = engine_.closedNames_;
  for (const auto& [name, hosted] : engine_.accounts_) {
    const api::BatchAccount& account = hosted->identity();
    const std::string& primary = account.key(0).text();
    roster.accounts[name] = {primary == options.key ? "" : primary,
                             account.key(1).text(),
                             account.port,
                             account.takesSharedKey,
                             account.takesEntraTokens,
                             account.takesTaskTokens,
                             hosted->nodesName};
  }
  return roster;
}

StoredClock StateCopy::clock() const {
  const Options& options = engine_.options();
  const Time wall = wallTime();
  return {engine_.now(), wall, options.clock == ClockKind::manual ? 0 : options.speed};
}

void StateCopy::save(Roster roster, api::stored::Rows& rows) {
  rows.push_back(singleRow(rosterKind, roster));
}

void StateCopy::save(StoredClock clock, api::stored::Rows& rows) {
  rows.push_back(singleRow(storedClockKind, clock));
}

void StateCopy::saveWhole(HostedAccount& account, bool withGivenRules,
                          api::stored::Rows& rows) const {
  scheduler::Unsaved parts = api::stored::allPartsOf(account.account());
  const auto& rules = account.account().settings.rules;
  if ((withGivenRules && !rules.empty()) ||
      storedFormOf(rules) != storedFormOf(engine_.options().scheduler.rules)) {
    parts.parts[scheduler::Part::rules][""] = {""};
  }
  saveAccount(account.account(), account.identity().name(), parts,
              *api::stored::makeRequestSpecs(account), rows);
}

std::optional<Roster> StateCopy::readRoster(Database& database) const {
  auto roster = readSingleRow<Roster>(database, rosterKind);
  if (!roster) return std::nullopt;
  const auto require = [&](const char* option, const std::string& stored,
                           const std::string& given) {
    if (equalNoCase(stored, given)) return;
    throw std::runtime_error(fmt::format("{} was made with the option {} set to {}, not {}",
                                         database.path(), option, stored, given));
  };
  require("account", roster->home, engine_.options().account);
  require("subscription", roster->subscription, engine_.options().subscription);
  require("resourceGroup", roster->resourceGroup, engine_.options().resourceGroup);
  return roster;
}

StoredClock StateCopy::readClock(Database& database) {
  const auto clock = readSingleRow<StoredClock>(database, storedClockKind);
  if (!clock) throw std::runtime_error(database.path() + " is damaged: its clock is missing");
  return *clock;
}

/// An account that stays keeps its port, and so its clients' connections.
void StateCopy::openAccounts(const Roster& roster) {
  for (auto entry = engine_.accounts_.begin(); entry != engine_.accounts_.end();) {
    api::BatchAccount& account = entry++->second->identity();
    if (!roster.accounts.contains(account.name())) engine_.close(account);
  }
  engine_.closedNames_ = roster.closedNames;
  for (const auto& [name, entry] : roster.accounts) {
    const std::string& key = entry.primaryKey.empty() ? engine_.options().key : entry.primaryKey;
    if (engine_.accounts_.contains(name)) {
      engine_.accounts_.at(name)->restart(key);
    } else {
      try {
        engine_.accounts_.emplace(name, HostedAccount::open(engine_, name, key, entry.port));
      } catch (const std::runtime_error&) {
        const auto moved = HostedAccount::open(engine_, name, key, 0);
        engine_.accounts_.emplace(name, moved);
        moved->warn(fmt::format("port {} is taken, so it now answers on port {}", entry.port,
                                moved->identity().port));
      }
    }
    api::BatchAccount& account = engine_.accounts_.at(name)->identity();
    account.setKey(1, entry.secondaryKey);
    account.takesSharedKey = entry.takesSharedKey;
    account.takesEntraTokens = entry.takesEntraTokens;
    account.takesTaskTokens = entry.takesTaskTokens;
  }
}

void StateCopy::load(Database& database, const Roster& roster, Time time) {
  ++engine_.resets_;
  engine_.clock_ = Clock(time, clock().speed);
  engine_.service_.reset();
  openAccounts(roster);
  for (const auto& [name, hosted] : engine_.accounts_) {
    scheduler::Account& account = hosted->account();
    loadAccount(account, name, database, *api::stored::makeRequestSpecs(*hosted));
    if (!engine_.options().data.empty()) account.unsaved.emplace();
    resumeAt(account, time);
  }
  engine_.service_.management().restore(api::stored::loadManagement(database, engine_));
}

}  // namespace batchite::emulator
