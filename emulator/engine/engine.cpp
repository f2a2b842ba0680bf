#include "emulator/engine/engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "emulator/dashboard/files.hpp"
#include "emulator/persistence/data_store.hpp"
#include "emulator/persistence/snapshots.hpp"

namespace batchite::emulator {
namespace {

// About a millisecond of work, between which requests are served.
constexpr std::size_t stepsPerSlice = 200;

api::ServiceSettings serviceSettings(const Options& options) {
  api::ServiceSettings settings{
      options.key,           options.authenticate,
      options.allowHosts,    options.intercept,
      options.tokenLifetime, {options.subscription, options.resourceGroup, options.strictImages}};
  settings.azure.stored = !options.data.empty();
  settings.allowedHosts.push_back(options.host);
  settings.dashboard = dashboardFiles();
  return settings;
}

Options withStorageReady(Options options, std::unique_ptr<Azurite>& azurite) {
  StorageOptions& storage = options.storage;
  if (const char* trusted = std::getenv("SSL_CERT_FILE")) storage.trustFile = trusted;
  if (storage.azurite) {
    const std::string& name = storage.productionName;
    azurite = std::make_unique<Azurite>(name.empty() ? "devstoreaccount1" : name);
    storage.account = azurite->account();
  }
  return options;
}

bool onlyReads(const api::Request& request) {
  return request.method == "GET" || request.method == "HEAD";
}

Clock clockFrom(Time start, const Options& options) {
  return {start, options.clock == ClockKind::manual ? 0 : options.speed};
}

}  // namespace

Engine::Engine(Options options, EventLoop& loop)
    : options_(withStorageReady(std::move(options), azurite_)),
      loop_(loop),
      log_(options_.logLevel),
      service_(serviceSettings(options_), *this),
      access_(options_, service_.issuer()),
      firstTime_(options_.startTime.value_or(wallTime())),
      clock_(clockFrom(firstTime_, options_)),
      store_(options_.data.empty() ? nullptr : std::make_unique<DataStore>(*this)),
      home_(HostedAccount::open(*this, options_.account, options_.key, options_.port)),
      port_(home_->identity().port),
      accounts_{{options_.account, home_}} {
  if (azurite_ && store_) {
    log_.write(
        LogLevel::warning, now(),
        "the data folder keeps no blobs; to keep them, run Azurite yourself and use --storage");
  }
  if (!options_.snapshot.empty()) firstSnapshot_ = openSnapshot(*this, options_.snapshot);
  if (!store_ || !store_->load()) {
    begin();
    if (store_) store_->saveFirstState();
  }
  // What was stored goes on whether or not a request ever comes.
  if (store_ || firstSnapshot_) loop_.post([this] { catchUp(); });
}

Engine::~Engine() {
  for (const auto& [name, account] : accounts_) account->close();
}

const NameValues& Engine::taskVariables() {
  if (taskVariables_) return *taskVariables_;
  NameValues& variables = taskVariables_.emplace();
  try {
    for (auto& [name, value] : access_.taskVariables(port_)) variables.push_back({name, value});
  } catch (const std::runtime_error& error) {
    log_.write(LogLevel::warning, now(),
               fmt::format("tasks get no identity or trust variables: {}", error.what()));
  }
  return variables;
}

api::BatchAccount* Engine::find(std::string_view name) {
  const auto found = accounts_.find(name);
  return found != accounts_.end() ? &found->second->identity() : nullptr;
}

api::BatchAccount& Engine::open(const std::string& name) {
  return accounts_.emplace(name, HostedAccount::open(*this, name, api::randomKey(), 0))
      .first->second->identity();
}

void Engine::close(api::BatchAccount& account) {
  const auto entry = accounts_.extract(account.name());
  closedNames_.insert(entry.key());
  entry.mapped()->close();
  // The request that closes it may have come to it.
  loop_.post([closed = entry.mapped()] {});
}

void Engine::handleInProcess(api::Request request, api::Reply reply) {
  if (!request.header("Host")) request.headers.push_back({"Host", access_.authorityOf(port_)});
  if (!request.header("Authorization")) service_.addCredential(request);
  handle(request, *home_, std::move(reply));
}

void Engine::handle(const api::Request& request, HostedAccount& listener, api::Reply reply) {
  if (request.method == "CONNECT") {
    api::Response answer = access_.answerConnect(request, storage_.hasRoomForTunnel());
    if (!answer.note.empty()) log_.write(LogLevel::warning, now(), answer.note);
    reply(std::move(answer));
    return;
  }
  // While the accounts are behind, the alarm does the slices and a read need not wait for more.
  if (!behind_) catchUp();
  const auto hasFaults = [](const auto& entry) { return !entry.second->account().faults.empty(); };
  if (std::ranges::any_of(accounts_, hasFaults)) reply = afterDelay(request, std::move(reply));
  if (!onlyReads(request)) reply = afterConsequences(std::move(reply));

  // An open dashboard asks every second, which would bury all else.
  const bool onlyLooks = request.target.starts_with("/_batchite/") &&
                         (request.method == "GET" || request.target.ends_with("/formula"));
  if (const LogLevel level = onlyLooks ? LogLevel::debug : LogLevel::info; log_.shows(level)) {
    reply = [this, level, line = request.method + ' ' + loggableTarget(request),
             reply = std::move(reply)](api::Response response) {
      log_.write(level, now(),
                 fmt::format("{} -> {}{}{}", line, response.status,
                             response.note.empty() ? "" : " ", response.note));
      reply(std::move(response));
    };
  }
  serve(request, listener,
        store_ ? whenStored(request, listener, std::move(reply)) : std::move(reply));
}

api::Reply Engine::whenStored(const api::Request& request, HostedAccount& listener,
                              api::Reply reply) {
  std::function<void(api::Reply)> again;
  if (onlyReads(request)) {
    again = [this, request, hosted = listener.shared_from_this()](api::Reply second) {
      serve(request, *hosted, store_->guard(request, std::move(second), {}));
    };
  }
  return store_->guard(request, std::move(reply), std::move(again));
}

void Engine::serve(const api::Request& request, HostedAccount& listener, api::Reply reply) {
  service_.handle(request, listener.identity(), std::move(reply));
  // Only what changed something is a write: a client may poll with POST, or with a refused request.
  if (std::ranges::any_of(accounts_, [](const auto& entry) {
        return !entry.second->account().outbox.changes.empty();
      })) {
    skipper_.noteWrite();
  }
  if (!onlyReads(request) || !behind_) catchUp();
}

/// So a client finds all that its write set off done by its next request, however much that was.
api::Reply Engine::afterConsequences(api::Reply reply) {
  return [this, resets = resets_, reply = std::move(reply)](api::Response response) {
    Time instant = Time::min();
    for (const auto& [name, hosted] : accounts_)
      instant = std::max(instant, hosted->account().now());
    const auto done = [this, instant, hasReset = resets != resets_] {
      if (hasReset && disposals_ > 0) return false;
      return (store_ && store_->committer().paused()) ||
             std::ranges::none_of(accounts_, [&](const auto& entry) {
               const scheduler::Account& account = entry.second->account();
               return isMidInstant(account) && account.now() <= instant;
             });
    };
    if (done()) {
      reply(std::move(response));
    } else {
      hold({.condition = done, .done = [reply, response = std::move(response)]() mutable {
              reply(std::move(response));
            }});
    }
  };
}

/// Last of all, so that what happens meanwhile does not change the answer.
api::Reply Engine::afterDelay(const api::Request& request, api::Reply reply) {
  return
      [this, isAbandoned = request.isAbandoned, reply = std::move(reply)](api::Response response) {
        if (response.delay == Duration::zero()) return reply(std::move(response));
        const RealTime due = std::chrono::steady_clock::now() + response.delay;
        hold({.deadline = due,
              .isAbandoned = isAbandoned,
              .done = [reply, response = std::move(response)]() mutable {
                reply(std::move(response));
              }});
      };
}

void Engine::dispose(std::shared_ptr<void> garbage) {
  ++disposals_;
  disposer_.post([this, garbage = std::move(garbage)]() mutable {
    garbage.reset();
    loop_.post([this] {
      --disposals_;
      waiters_.release();
    });
  });
}

void Engine::catchUp() {
  const Time time = now();
  Time nextDue = never;
  behind_ = false;
  const bool paused = store_ && store_->committer().paused();
  for (const auto& [name, hosted] : accounts_) {
    if (paused) {
      hosted->account().timeline.moveTo(time);
      continue;
    }
    // A timer can open the way for a jump without changing any record.
    if (hosted->account().timeline.nextDue() <= time) skipper_.noteChange();
    if (!hosted->runUntil(time, stepsPerSlice)) behind_ = true;
    if (hosted->emptyOutbox()) skipper_.noteChange();
    nextDue = std::min(nextDue, hosted->account().timeline.nextDue());
  }
  waiters_.release();

  RealTime wake = behind_ ? RealTime::min() : clock_.whenItShows(nextDue);
  if (store_) wake = std::min(wake, store_->committer().review());
  if (options_.clock == ClockKind::skip && !paused) wake = std::min(wake, skipper_.nextLook());
  wake = std::min(wake, waiters_.nextLook());
  loop_.wakeBy(wake, [this] { onAlarm(); });
}

void Engine::onAlarm() {
  catchUp();
  if (options_.clock != ClockKind::skip || behind_) return;
  if (store_ && store_->committer().paused()) return;
  std::vector<const scheduler::Account*> accounts;
  accounts.reserve(accounts_.size());
  for (const auto& [name, hosted] : accounts_) accounts.push_back(&hosted->account());
  clock_.advance(skipper_.jump(accounts, log_));
  catchUp();
}

void Engine::hold(Waiters::Wait wait) {
  const RealTime deadline = wait.deadline;
  waiters_.add(std::move(wait));
  loop_.wakeBy(deadline, [this] { onAlarm(); });
}

void Engine::advance(Duration by, std::function<void()> done) {
  clock_.advance(by);
  if (store_) store_->noteAdvance();
  skipper_.noteWrite();
  // A fast clock can keep the accounts behind for good, though they have passed this time.
  const auto reached = [this, time = now(), resets = resets_] {
    return resets != resets_ || !behind_ || std::ranges::all_of(accounts_, [&](const auto& entry) {
             return entry.second->account().now() > time;
           });
  };
  hold({.condition = reached, .done = std::move(done)});
}

/// An account that stays keeps its port, and so its clients' connections.
api::BatchAccount& Engine::reopen(const std::string& name, const std::string& key, int port) {
  if (const auto found = accounts_.find(name); found != accounts_.end()) {
    found->second->restart(key);
    return found->second->identity();
  }
  std::shared_ptr<HostedAccount> hosted;
  try {
    hosted = HostedAccount::open(*this, name, key, port);
  } catch (const std::runtime_error&) {
    hosted = HostedAccount::open(*this, name, key, 0);
    hosted->warn(fmt::format("port {} is taken, so it now answers on port {}", port,
                             hosted->identity().port));
  }
  accounts_.emplace(name, hosted);
  return hosted->identity();
}

void Engine::beginAgain(const Roster& roster, Time time) {
  ++resets_;
  clock_ = clockFrom(time, options_);
  service_.reset();
  for (auto entry = accounts_.begin(); entry != accounts_.end();) {
    api::BatchAccount& account = entry++->second->identity();
    if (&account != &home() && !roster.accounts.contains(account.name())) close(account);
  }
  closedNames_ = roster.closedNames;
  for (const auto& [name, entry] : roster.accounts) {
    api::BatchAccount& account =
        reopen(name, entry.primaryKey.empty() ? options_.key : entry.primaryKey, entry.port);
    if (!entry.secondaryKey.empty()) account.setKey(1, entry.secondaryKey);
    account.takesSharedKey = entry.takesSharedKey;
    account.takesEntraTokens = entry.takesEntraTokens;
    account.takesTaskTokens = entry.takesTaskTokens;
  }
}

void Engine::clear() {
  // A clock that stands still goes back to the very same time.
  const bool still = options_.clock == ClockKind::manual;
  beginAgain({.accounts = {{options_.account, {}}}},
             still ? firstTime_ : options_.startTime.value_or(wallTime()));
}

void Engine::replaceState(const std::function<void()>& load) try {
  load();
  if (store_) store_->noteReplacement();
} catch (const std::exception& error) {
  if (store_) {
    store_->committer().abandon(error.what());
  } else {
    clear();
  }
  throw;
}

void Engine::reset() {
  replaceState([this] {
    clear();
    begin();
  });
}

void Engine::begin() {
  if (firstSnapshot_) loadSnapshot(*this, *firstSnapshot_);
  seedHome();
}

void Engine::seedHome() {
  if (options_.state.entries.empty()) return;
  seedAccount(options_.state, *home_, options_.strictImages);
  // Its tasks start whether or not a request ever comes.
  loop_.post([this] { catchUp(); });
}

void Engine::restoreSnapshot(const std::string& file) {
  std::unique_ptr<Database> snapshot;
  try {
    snapshot = openSnapshot(*this, file);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(error.what());
  }
  replaceState([&] { loadSnapshot(*this, *snapshot); });
}

}  // namespace batchite::emulator
