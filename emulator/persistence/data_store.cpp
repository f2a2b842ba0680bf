#include "emulator/persistence/data_store.hpp"

#include <utility>

#include "api/http/error_response.hpp"
#include "api/management/state.hpp"
#include "api/rows/account_rows.hpp"
#include "api/rows/management_rows.hpp"
#include "emulator/engine/engine.hpp"

namespace batchite::emulator {
namespace {

using api::rows::Row;

/// In place of `lost`, in its plane's shape.
api::Response unsavedAnswer(const api::Response& lost, const std::string& target,
                            const std::string& cause, Time now) {
  const bool management = api::management::isManagementPath(parseTarget(target).value_or(Target()));
  const std::string reason = "The state could not be saved: " + cause;
  const std::string id(api::findNoCase(lost.headers, "request-id").value_or(""));
  api::Response answer =
      management ? armErrorResponse(api::management::ArmError(500, "InternalServerError", reason))
                 : api::errorResponse(BatchError(errors::internalError, reason), {"", id, now});
  for (const char* name : {"Server", "Date", "request-id", "client-request-id"}) {
    if (const auto value = api::findNoCase(lost.headers, name)) {
      answer.headers.push_back({name, std::string(*value)});
    }
  }
  return answer;
}

}  // namespace

DataStore::DataStore(Engine& engine)
    : engine_(engine),
      copy_(engine),
      folder_(engine.options().data),
      committer_(folder_.databasePath(), engine.loop(), *this) {}

bool DataStore::load() {
  Database& database = committer_.database();
  std::optional<Roster> roster = copy_.readRoster(database);
  std::set<std::string> folders;
  if (roster) {
    roster_ = std::move(*roster);
    clock_ = StateCopy::readClock(database);
    copy_.load(database, roster_, clock_.resumption(wallTime()));
    replaced_ = false;
    advanced_ = true;
    rosterChanged_ = true;  // Its ports and options may differ from the last run's.
    for (const auto& [name, hosted] : engine_.accounts()) {
      hosted->nodesName = roster_.accounts.at(name).nodes;
      folders.insert(hosted->nodesName);
      folder_.keepOnlyDisks(hosted->nodesName, hosted->diskNames());
      hosted->emptyOutbox();
    }
  }
  if (!roster) folder_.requireNoNodes();
  folder_.keepOnlyNodes(folders);
  folder_.markAsFilling(!roster);
  database.accept();
  return roster.has_value();
}

void DataStore::saveFirstState() {
  api::rows::Rows rows;
  takeChanges(rows);
  committer_.database().commit(rows);
  folder_.markAsFilling(false);
}

bool DataStore::managementChanged() const {
  const api::management::State* state = engine_.management().state();
  return state != nullptr && !state->unsavedGroups.empty();
}

bool DataStore::hasChanges() const {
  if (replaced_ || advanced_ || managementChanged()) return true;
  for (const auto& [name, hosted] : engine_.accounts()) {
    const auto& unsaved = hosted->account().unsaved;
    if (!unsaved || !unsaved->parts.empty()) return true;
  }
  // Read first, so that a pause between the two readings is not taken for a jump.
  const Time now = engine_.now();
  return committer_.failure().empty() && now > clock_.resumption(wallTime());
}

/// Accounts come, go and change only with the management plane's state.
void DataStore::takeRoster(api::rows::Rows& rows) {
  const Roster before = std::exchange(roster_, copy_.roster());
  StateCopy::save(roster_, rows);
  for (const auto& [name, entry] : before.accounts) {
    const auto now = roster_.accounts.find(name);
    if (now != roster_.accounts.end() && now->second.nodes == entry.nodes) continue;
    rows.push_back({Row::Action::eraseAccount, name});
    committer_.afterCommit([this, old = entry.nodes](const auto&) { folder_.discardNodes(old); });
  }
}

void DataStore::takeChanges(api::rows::Rows& rows) {
  const bool replaced = std::exchange(replaced_, false);
  const bool managed = managementChanged();
  if (replaced) rows.push_back({Row::Action::eraseAll});
  if (std::exchange(rosterChanged_, false) || replaced || managed) takeRoster(rows);
  if (api::management::State* state = engine_.management().state()) {
    if (replaced) api::rows::saveWholeManagement(*state, rows);
    api::rows::saveManagementChanges(*state, rows);
  }
  for (const auto& [name, hosted] : engine_.accounts()) {
    scheduler::Account& account = hosted->account();
    if (managed) account.touch(scheduler::Part::applications);
    const auto parts = std::exchange(account.unsaved, scheduler::Unsaved{});
    if (replaced || !parts) {
      copy_.saveWhole(*hosted, /*withGivenRules=*/false, rows);
    } else if (!parts->parts.empty()) {
      saveAccount(account, name, *parts, *api::rows::makeRequestSpecs(), rows);
    }
  }
  advanced_ = false;
  clock_ = copy_.clock();
  StateCopy::save(clock_, rows);
}

void DataStore::reload(const std::string& cause) {
  if (!std::exchange(reportedFailure_, true)) {
    engine_.log().write(LogLevel::error, engine_.now(),
                        cause + "; tasks are stopped, and writes get 500 until a commit succeeds");
  }
  if (!load()) throw std::runtime_error(folder_.databasePath() + " has lost its state");
}

void DataStore::resume() {
  if (committer_.failure().empty() && std::exchange(reportedFailure_, false)) {
    engine_.log().write(LogLevel::warning, engine_.now(), "the state is being saved again");
  }
  engine_.catchUp();
}

api::Reply DataStore::guard(const api::Request& request, api::Reply reply,
                            std::function<void(api::Reply)> again) {
  return [this, losses = committer_.losses(), target = request.target, reply = std::move(reply),
          again = std::move(again)](api::Response response) {
    committer_.whenSettled([=, this, response = std::move(response)]() mutable {
      if (losses == committer_.losses() && !committer_.unusable()) {
        reply(std::move(response));
      } else if (again && !committer_.unusable()) {
        // Not from here, which may be in the middle of the engine's own work.
        engine_.loop().post([again, reply] { again(reply); });
      } else {
        reply(unsavedAnswer(response, target, committer_.causeOfLoss(), engine_.now()));
      }
    });
  };
}

}  // namespace batchite::emulator
