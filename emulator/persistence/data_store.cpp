#include "emulator/persistence/data_store.hpp"

#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "api/management/state.hpp"
#include "api/rows/account_rows.hpp"
#include "api/rows/management_rows.hpp"
#include "api/rows/vault_rows.hpp"
#include "emulator/persistence/job_folders.hpp"
#include "emulator/platform/clock.hpp"

namespace batchite::emulator {

DataStore::DataStore(const std::string& folder, LiveState& state, EventLoop& loop, Log& log)
    : state_(state), log_(log), folder_(folder), committer_(folder_.databasePath(), loop, *this) {}

void DataStore::start(const std::function<void()>& begin) {
  if (load()) return;
  begin();
  api::rows::Rows rows;
  takeChanges(rows, {});
  committer_.database().commit(rows);
  folder_.markAsFilling(false);
}

bool DataStore::load() {
  Database& database = committer_.database();
  std::optional<Roster> roster = copy_.readRoster(database);
  const bool hasState = roster.has_value();
  if (hasState) {
    roster_ = std::move(*roster);
    clock_ = StateCopy::readClock(database);
    copy_.load(database, roster_, clock_.resumption(wallTime()));
    replaced_ = false;
    advanced_ = true;
    rosterChanged_ = true;  // Its ports and options may differ from the last run's.
    for (LiveAccount* live : state_.accounts()) {
      live->nodesName() = roster_.accounts.at(live->name()).nodes;
    }
  }
  // If the database has been moved, the folder at this path may belong to another emulator.
  if (database.isInPlace()) {
    tidyFolder(hasState);
    database.accept();
  }
  if (!hasState) return false;
  for (LiveAccount* live : state_.accounts()) live->emptyOutbox();
  return true;
}

void DataStore::tidyFolder(bool hasState) {
  std::set<std::string> folders;
  if (hasState) {
    for (LiveAccount* live : state_.accounts()) {
      const std::string& name = live->nodesName();
      folders.insert(name);
      folder_.keepOnlyDisks(name, diskNamesOf(live->records()));
      claimJobFolders(live->records(), findJobFolders(folder_.pathOfNodes(name)));
    }
  } else {
    folder_.requireNoNodes();
  }
  folder_.keepOnlyNodes(folders);
  folder_.markAsFilling(!hasState);
}

bool DataStore::managementChanged() const {
  const api::management::State* management = state_.management().state();
  return management != nullptr && management->hasUnsaved();
}

bool DataStore::hasChanges() const {
  if (replaced_ || advanced_ || managementChanged() || !state_.vaults().unsaved.empty())
    return true;
  for (LiveAccount* live : state_.accounts()) {
    const auto& unsaved = live->records().unsaved;
    if (!unsaved || !unsaved->parts.empty()) return true;
  }
  // Our clock is read before the wall clock, so that a pause between the two does not look like a
  // jump.
  const Time now = state_.now();
  return committer_.failure().empty() && now > clock_.resumption(wallTime());
}

/// Accounts come, go and change only with the management plane's state.
void DataStore::takeRoster(api::rows::Rows& rows) {
  const Roster before = std::exchange(roster_, copy_.roster());
  StateCopy::save(roster_, rows);
  for (const auto& [name, entry] : before.accounts) {
    const auto now = roster_.accounts.find(name);
    if (now != roster_.accounts.end() && now->second.nodes == entry.nodes) continue;
    rows.push_back({api::rows::Row::Action::eraseAccount, name});
    committer_.afterCommit([this, old = entry.nodes](const auto&) { folder_.discardNodes(old); });
  }
}

void DataStore::takeChanges(api::rows::Rows& rows, const api::rows::AfterRow& afterRow) {
  const bool replaced = std::exchange(replaced_, false);
  const bool managed = managementChanged();
  if (replaced) rows.push_back({api::rows::Row::Action::eraseAll});
  if (std::exchange(rosterChanged_, false) || replaced || managed) takeRoster(rows);
  if (api::management::State* management = state_.management().state()) {
    if (replaced) api::rows::saveWholeManagement(*management, rows);
    api::rows::saveManagementChanges(*management, rows);
  }
  if (replaced) api::rows::saveWholeVaults(state_.vaults(), rows);
  api::rows::saveVaultChanges(state_.vaults(), rows);
  for (LiveAccount* live : state_.accounts()) {
    scheduler::Account& account = live->records();
    const auto parts = std::exchange(account.unsaved, scheduler::Unsaved{});
    if (replaced || !parts) {
      copy_.saveWhole(*live, /*withGivenRules=*/false, rows);
    } else if (!parts->parts.empty()) {
      saveAccount(account, live->name(), *parts, *api::rows::makeRequestSpecs(), rows, afterRow);
    }
  }
  advanced_ = false;
  clock_ = copy_.clock();
  StateCopy::save(clock_, rows);
}

void DataStore::reload(const std::string& cause) {
  if (!std::exchange(reportedFailure_, true)) {
    log_.write(LogLevel::error, state_.now(),
               cause + "; tasks are stopped, and writes get 500 until a commit succeeds");
  }
  if (!load()) throw std::runtime_error(folder_.databasePath() + " has lost its state");
}

void DataStore::resume() {
  if (committer_.failure().empty() && std::exchange(reportedFailure_, false)) {
    log_.write(LogLevel::warning, state_.now(), "the state is being saved again");
  }
  state_.catchUp();
}

bool DataStore::abandon(std::string cause) {
  committer_.abandon(std::move(cause));
  return true;
}

std::string_view DataStore::whyPaused() const {
  return committer_.paused() ? committer_.failure() : std::string_view();
}

}  // namespace batchite::emulator
