#include "emulator/engine/engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/stored_notices.hpp"
#include "emulator/config/lease_options.hpp"
#include "emulator/dashboard/files.hpp"
#include "emulator/engine/seeding.hpp"
#include "emulator/persistence/data_store.hpp"
#include "emulator/persistence/snapshots.hpp"
#include "emulator/platform/abilities.hpp"
#include "emulator/tls/remote_variables.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

Options withStorageReady(Options options, std::unique_ptr<Azurite>& azurite) {
  StorageOptions& storage = options.storage;
  if (const char* trusted = std::getenv("SSL_CERT_FILE")) storage.trustFile = trusted;
  if (options.intercept) storage.routes = options.routes;
  if (storage.azurite) azurite = std::make_unique<Azurite>(storage, options.data);
  return options;
}

Clock clockFrom(Time start, const Options& options) {
  return {start, options.clock == ClockKind::manual ? 0 : options.speed};
}

std::unique_ptr<Durability> makeDurability(const std::string& folder, LiveState& state,
                                           EventLoop& loop, Log& log) {
  if (folder.empty()) return std::make_unique<NoDurability>();
  return std::make_unique<DataStore>(folder, state, loop, log);
}

api::ServiceSettings serviceSettings(const Options& options) {
  api::ServiceSettings settings{.key = options.key,
                                .authenticate = options.authenticate,
                                .allowedHosts = options.allowHosts,
                                .intercept = options.intercept,
                                .azure = {options.subscription, options.resourceGroup,
                                          options.strictImages, !options.data.empty()},
                                .identityRole = options.identityRole,
                                .keyVaults = options.keyVaults,
                                .dashboard = dashboardFiles(),
                                .wallClock = wallTime};
  settings.allowedHosts.push_back(options.host);
  return settings;
}

}  // namespace

Engine::Engine(Options options, EventLoop& loop)
    : options_(withStorageReady(std::move(options), azurite_)),
      log_(options_.logLevel, loop,
           [this](std::string line) { return access_.issuer().hideSecretsIn(std::move(line)); }),
      proxy_(options_, access_.keyring(), storage_,
             [this, &loop](const std::string& warning) {
               loop.post([this, warning] { log_.warnOnce(now(), warning); });
             }),
      clock_(clockFrom(firstTime_, options_)),
      durability_(makeDurability(options_.data, *this, loop, log_)),
      slicedWork_(loop, activity_),
      accounts_(facilities(loop)),
      service_(serviceSettings(options_), access_.issuer(), accounts_, *this) {
  if (azurite_) {
    if (!azurite_->portWarning().empty()) log_.warnOnce(now(), azurite_->portWarning());
    azurite_->onDeath([this, &loop](const std::string& message) {
      loop.post([this, message] { log_.write(LogLevel::error, now(), message); });
    });
  }
  if (!options_.snapshot.empty()) firstSnapshot_ = openSnapshot(*this, options_.snapshot);
  durability_->start([this] { begin(prepareFirstSnapshot()); });
  // What was stored or seeded goes on whether or not a request ever comes.
  loop.post([this] { catchUp(); });
  postFirstNotices();
}

Facilities Engine::facilities(EventLoop& loop) {
  return {.options = options_,
          .loop = loop,
          .log = log_,
          .ledger = ledger_,
          .clock = clock_,
          .access = access_,
          .storage = storage_,
          .proxy = proxy_,
          .durability = *durability_,
          .activity = activity_,
          .slicedWork = slicedWork_,
          .handle =
              [this](const api::Request& request, HostedAccount& listener, api::Reply reply) {
                reception_.handle(request, listener, std::move(reply));
              },
          .catchUp = [this] { catchUp(); },
          .hold = [this](Waiters::Wait wait) { pacer_.watch(std::move(wait)); },
          .taskVariables = [this]() -> const NameValues& { return taskVariables(); }};
}

const NameValues& Engine::taskVariables() {
  // A cleaner of temporary files may have taken the certificates, which are then written again.
  const auto isGone = [](const NameValue& variable) {
    std::error_code unknown;
    return variable.name == "BATCHITE_CA_FILE" && !std::filesystem::exists(variable.value, unknown);
  };
  if (taskVariables_ && std::ranges::none_of(*taskVariables_, isGone)) return *taskVariables_;
  NameValues& variables = taskVariables_.emplace();
  try {
    for (auto& [name, value] : access_.taskVariables(port_)) variables.push_back({name, value});
  } catch (const std::runtime_error& error) {
    log_.write(LogLevel::warning, now(),
               fmt::format("tasks will not trust the emulator's certificate: {}", error.what()));
    for (auto& [name, value] : access_.taskAddresses(port_)) variables.push_back({name, value});
  }
  return variables;
}

void Engine::postFirstNotices() {
  for (const auto& [name, hosted] : accounts_.all())
    api::noticeStoredPools(*hosted, ledger_.notices);
  if (!options_.intercept || !options_.nameGuard || whyNoOwnMounts().empty()) return;
  ledger_.notices.post(
      {{notices::namesNotGuarded, "",
        "A client that ignores the proxy can reach Azure: " + whyNoOwnMounts() + '.'},
       options_.account,
       now()});
}

void Engine::logNotice(const api::PostedNotice& posted) {
  log_.write(LogLevel::info, posted.time, "notice " + api::describe(posted));
}

void Engine::handleInProcess(api::Request request, api::Reply reply) {
  if (!request.header("Host")) request.headers.push_back({"Host", access_.authorityOf(port_)});
  if (!request.header("Authorization")) service_.addCredential(request);
  reception_.handle(request, accounts_.hostedHome(),
                    [this, reply = std::move(reply)](api::Response&& response) {
                      log_.flush();
                      reply(std::move(response));
                    });
}

std::vector<LiveAccount*> Engine::accounts() const {
  std::vector<LiveAccount*> accounts;
  accounts.reserve(accounts_.all().size());
  for (const auto& [name, hosted] : accounts_.all()) accounts.push_back(hosted.get());
  return accounts;
}

api::NamedAccounts Engine::namedAccounts() const {
  api::NamedAccounts named;
  for (const auto& [name, hosted] : accounts_.all()) named.emplace_back(name, &hosted->account());
  return named;
}

void Engine::advance(Duration by, std::function<bool()> isAbandoned,
                     std::function<void(Time)> done) {
  for (LiveAccount* live : accounts()) {
    live->records().advances.add(now(), by);
    live->records().touch(scheduler::Part::account);
  }
  pacer_.advance(by, std::move(isAbandoned),
                 [this, done = std::move(done)] { done(accounts_.hostedHome().records().now()); });
}

void Engine::reset() {
  auto firstSnapshot = prepareFirstSnapshot();
  replaceState([&] {
    clear();
    begin(std::move(firstSnapshot));
  });
}

void Engine::saveSnapshot(const std::string& file, std::function<void(std::string)> done) {
  saveSnapshotOf(*this, file, std::move(done));
}

void Engine::restoreSnapshot(const std::string& file) {
  std::unique_ptr<Database> snapshot;
  try {
    snapshot = openSnapshot(*this, file);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(error.what());
  }
  Restoration restoration(*this, *durability_, *snapshot);
  replaceState([&] { restoration.apply(); });
}

api::LeaseTerms Engine::termsFor(const std::string& options) const {
  return {options_.account, readLeaseOptions(options, options_)};
}

api::RemoteEnvironment Engine::environmentFor(const api::RemoteClient& client) const {
  return tls::forRemoteClient(access_.clientVariables(port_), client);
}

void Engine::replaceState(const std::function<void()>& load) try {
  load();
  durability_->noteReplacement();
  postFirstNotices();
} catch (const std::exception& error) {
  if (!durability_->abandon(error.what())) clear();
  throw;
}

void Engine::beginAgain(const Roster& roster, Time time) {
  clock_ = clockFrom(time, options_);
  service_.reset(time);
  accounts_.beginAgain(roster);
  ledger_.noteNewState();
}

void Engine::clear() {
  // A clock that stands still goes back to the very same time.
  const bool still = options_.clock == ClockKind::manual;
  beginAgain({.accounts = {{options_.account, {}}}},
             still ? firstTime_ : options_.startTime.value_or(wallTime()));
}

std::unique_ptr<Restoration> Engine::prepareFirstSnapshot() {
  if (!firstSnapshot_) return nullptr;
  return std::make_unique<Restoration>(*this, *durability_, *firstSnapshot_);
}

void Engine::begin(std::unique_ptr<Restoration> firstSnapshot) {
  if (firstSnapshot) firstSnapshot->apply();
  seedAccount(options_.state, accounts_.hostedHome(), ledger_.notices, options_.strictImages);
  // A client finds seeded state settled, as if it had been made long before.
  scheduler::observe(accounts_.hostedHome().records());
}

}  // namespace batchite::emulator
