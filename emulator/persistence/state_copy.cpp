#include "emulator/persistence/state_copy.hpp"

#include <memory>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/management/state.hpp"
#include "api/rows/account_rows.hpp"
#include "api/rows/management_rows.hpp"
#include "api/rows/record_members.hpp"
#include "emulator/engine/engine.hpp"
#include "scheduler/restore.hpp"

namespace batchite::emulator {
namespace {

using api::rows::Archive;

constexpr std::string_view rosterKind = "emulator";
constexpr std::string_view storedClockKind = "clock";

api::rows::Row singleRow(std::string_view kind, auto& record) {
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

using Accounts = ById<std::shared_ptr<HostedAccount>>;

/// Fills accounts that are empty, and returns the management plane's state.
std::unique_ptr<api::management::State> readRecords(api::rows::RowSource& source,
                                                    const Accounts& accounts) {
  ById<api::BatchAccount*> identities;
  for (const auto& [name, hosted] : accounts) {
    loadAccount(hosted->account(), name, source, *api::rows::makeRequestSpecs());
    identities.emplace(name, &hosted->identity());
  }
  return api::rows::loadManagement(source, identities);
}

}  // namespace

Roster StateCopy::roster() const {
  const Options& options = engine_.options();
  Roster roster{options.account, options.subscription, options.resourceGroup};
  roster.closedNames = engine_.closedNames();
  roster.tasksSimulate = options.scheduler.simulateTasks;
  roster.rulesSimulate = !options.scheduler.rules.empty();
  for (const auto& [name, hosted] : engine_.accounts()) {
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

void StateCopy::save(Roster roster, api::rows::Rows& rows) {
  rows.push_back(singleRow(rosterKind, roster));
}

void StateCopy::save(StoredClock clock, api::rows::Rows& rows) {
  rows.push_back(singleRow(storedClockKind, clock));
}

void StateCopy::saveWhole(HostedAccount& account, bool withGivenRules,
                          api::rows::Rows& rows) const {
  scheduler::Unsaved parts = api::rows::allPartsOf(account.account());
  const auto& rules = account.account().settings.rules;
  if ((withGivenRules && !rules.empty()) ||
      storedFormOf(rules) != storedFormOf(engine_.options().scheduler.rules)) {
    parts.parts[scheduler::Part::rules][""] = {""};
  }
  saveAccount(account.account(), account.identity().name(), parts, *api::rows::makeRequestSpecs(),
              rows);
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
  const auto requireAgain = [&](const char* option, bool simulated, bool given) {
    if (!simulated || given) return;
    throw std::runtime_error(
        fmt::format("{} was made with the option {}, without which the commands that it simulated "
                    "would run for "
                    "real; give it again, with any value",
                    database.path(), option));
  };
  requireAgain("tasks", roster->tasksSimulate, engine_.options().givesTasks);
  requireAgain("rules", roster->rulesSimulate,
               engine_.options().givesRules || engine_.options().scheduler.simulateTasks);
  return roster;
}

StoredClock StateCopy::readClock(Database& database) {
  const auto clock = readSingleRow<StoredClock>(database, storedClockKind);
  if (!clock) throw std::runtime_error(database.path() + " is damaged: its clock is missing");
  return *clock;
}

api::rows::Rows StateCopy::saveAll() const {
  api::rows::Rows rows;
  Roster accounts = roster();
  accounts.rulesSimulate = false;  // The rules themselves go along.
  save(std::move(accounts), rows);
  save(clock(), rows);
  if (auto* state = engine_.management().state()) api::rows::saveWholeManagement(*state, rows);
  for (const auto& [name, hosted] : engine_.accounts()) {
    saveWhole(*hosted, /*withGivenRules=*/true, rows);
  }
  return rows;
}

void StateCopy::check(api::rows::RowSource& source, const Roster& roster) const {
  Accounts accounts;
  for (const auto& [name, entry] : roster.accounts) {
    accounts.emplace(name, HostedAccount::makeDetached(engine_, name));
  }
  readRecords(source, accounts);
}

void StateCopy::load(api::rows::RowSource& source, const Roster& roster, Time time) {
  engine_.beginAgain(roster, time);
  engine_.management().restore(readRecords(source, engine_.accounts()));
  for (const auto& [name, hosted] : engine_.accounts()) {
    if (!engine_.options().data.empty()) hosted->account().unsaved.emplace();
    resumeAt(hosted->account(), time);
  }
}

}  // namespace batchite::emulator
