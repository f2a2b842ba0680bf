#include "emulator/persistence/state_copy.hpp"

#include <list>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/management/state.hpp"
#include "api/rows/account_rows.hpp"
#include "api/rows/management_rows.hpp"
#include "api/rows/record_members.hpp"
#include "api/rows/vault_rows.hpp"
#include "emulator/platform/clock.hpp"
#include "scheduler/events.hpp"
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

void touchHoldersOfSizes(scheduler::Account& account) {
  using scheduler::Part;
  for (const auto& [id, pool] : account.pools) account.touch(Part::pool, "", id);
  for (const auto& [id, job] : account.jobs) account.touch(Part::job, "", id);
  for (const auto& [id, schedule] : account.schedules) account.touch(Part::schedule, "", id);
}

}  // namespace

Roster StateCopy::roster() const {
  const Options& options = state_.options();
  Roster roster{options.account, options.subscription, options.resourceGroup};
  roster.closedNames = state_.closedNames();
  roster.tasksSimulate = options.scheduler.simulateTasks;
  roster.rulesSimulate = !options.scheduler.rules.empty();
  for (LiveAccount* live : state_.accounts()) {
    const api::BatchAccount& account = live->identity();
    const std::string& primary = account.key(0).text();
    roster.accounts[live->name()] = {primary == options.key ? "" : primary,
                                     account.key(1).text(),
                                     account.port,
                                     account.takesSharedKey,
                                     account.takesEntraTokens,
                                     account.takesTaskTokens,
                                     live->nodesName()};
  }
  return roster;
}

StoredClock StateCopy::clock() const {
  const Options& options = state_.options();
  const Time wall = wallTime();
  return {state_.now(), wall, options.clock == ClockKind::manual ? 0 : options.speed};
}

void StateCopy::save(Roster roster, api::rows::Rows& rows) {
  rows.push_back(singleRow(rosterKind, roster));
}

void StateCopy::save(StoredClock clock, api::rows::Rows& rows) {
  rows.push_back(singleRow(storedClockKind, clock));
}

void StateCopy::saveWhole(LiveAccount& account, bool withGivenRules, api::rows::Rows& rows) const {
  scheduler::Unsaved parts = api::rows::allPartsOf(account.records());
  const auto& rules = account.records().settings.rules.all();
  if ((withGivenRules && !rules.empty()) ||
      storedFormOf(rules) != storedFormOf(state_.options().scheduler.rules.all())) {
    parts.parts[scheduler::Part::rules][""] = {""};
  }
  saveAccount(account.records(), account.name(), parts, *api::rows::makeRequestSpecs(), rows);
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
  require("account", roster->home, state_.options().account);
  require("subscription", roster->subscription, state_.options().subscription);
  require("resourceGroup", roster->resourceGroup, state_.options().resourceGroup);
  const auto requireAgain = [&](const char* option, bool simulated, bool given) {
    if (!simulated || given) return;
    throw std::runtime_error(
        fmt::format("{} was made with the option {}, without which the commands that it simulated "
                    "would run for "
                    "real; give it again, with any value",
                    database.path(), option));
  };
  requireAgain("tasks", roster->tasksSimulate, state_.options().givesTasks);
  requireAgain("rules", roster->rulesSimulate,
               state_.options().givesRules || state_.options().scheduler.simulateTasks);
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
  accounts.rulesSimulate = false;  // A snapshot holds the rules themselves.
  save(std::move(accounts), rows);
  save(clock(), rows);
  if (auto* plane = state_.management().state()) api::rows::saveWholeManagement(*plane, rows);
  api::rows::saveWholeVaults(state_.vaults(), rows);
  for (LiveAccount* live : state_.accounts()) {
    saveWhole(*live, /*withGivenRules=*/true, rows);
  }
  return rows;
}

void StateCopy::check(api::rows::RowSource& source, const Roster& roster) const {
  // Loading asks nothing of an account's host, so any will do.
  api::WatchedHost& host = state_.accounts().front()->identity().watchedHost();
  std::list<api::BatchAccount> trials;
  ById<api::BatchAccount*> identities;
  for (const auto& [name, entry] : roster.accounts) {
    const auto records = scheduler::openAccount(state_.options().scheduler, state_.now());
    loadAccount(*records, name, source, *api::rows::makeRequestSpecs());
    identities[name] = &trials.emplace_back(name, state_.options().key, host);
  }
  api::rows::loadManagement(source, identities);
  api::vault::Vaults vaults({}, state_.now());
  api::rows::loadVaults(source, vaults);
}

void StateCopy::load(api::rows::RowSource& source, const Roster& roster, Time time) {
  state_.beginAgain(roster, time);
  ById<api::BatchAccount*> identities;
  for (LiveAccount* live : state_.accounts()) {
    const auto specs = api::rows::makeRequestSpecs();
    scheduler::Unsaved outdated = loadAccount(live->records(), live->name(), source, *specs);
    // Only now, so that loading itself counts as no change.
    if (!state_.options().data.empty()) live->records().unsaved = std::move(outdated);
    if (specs->hasAssumedSizes()) touchHoldersOfSizes(live->records());
    identities[live->name()] = &live->identity();
  }
  state_.management().restore(api::rows::loadManagement(source, identities));
  api::rows::loadVaults(source, state_.vaults());
  for (LiveAccount* live : state_.accounts()) resumeAt(live->records(), time);
}

}  // namespace batchite::emulator
