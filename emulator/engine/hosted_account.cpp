#include "emulator/engine/hosted_account.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "emulator/engine/engine.hpp"
#include "emulator/persistence/data_store.hpp"
#include "emulator/persistence/snapshots.hpp"
#include "scheduler/events.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::emulator {
namespace {

std::string describeChange(const scheduler::Change& change) {
  return fmt::format("{} {}{}{} {}{}{}", nameOf(change.kind), change.owner,
                     change.owner.empty() ? "" : "/", change.id, change.event,
                     change.detail.empty() ? "" : ": ", change.detail);
}

}  // namespace

HostedAccount::HostedAccount(Engine& engine, const std::string& name, const std::string& key)
    : engine_(engine),
      identity_(name, key, *this),
      logPrefix_(name == engine.options().account ? "" : "account " + name + ": "),
      account_(scheduler::openAccount(engine.options().scheduler, engine.now())) {
  if (engine.store() != nullptr) nodesName = DataFolder::newNodesName(name);
}

std::shared_ptr<HostedAccount> HostedAccount::open(Engine& engine, const std::string& name,
                                                   const std::string& key, int port) {
  std::shared_ptr<HostedAccount> hosted(new HostedAccount(engine, name, key));
  const auto handler = [&engine, weak = std::weak_ptr(hosted)](const api::Request& request,
                                                               api::Reply reply) {
    const auto self = weak.lock();
    if (self && self->server_) {
      engine.handle(request, *self, std::move(reply));
    } else {
      reply({.status = 0});
    }
  };
  const auto tlsContext = [&engine](const std::string& tunnelHost) {
    return engine.access().keyring().contextFor(tunnelHost, wallTime());
  };
  const auto handshakeFailed = [&engine](const std::string& cause) {
    engine.log().warnOnce(engine.now(), "a TLS handshake failed: " + cause +
                                            "; does the client trust BATCHITE_CA_FILE?");
  };
  const auto takeTunnel = [weak = std::weak_ptr(hosted)](int socket) {
    Descriptor owned(socket);
    if (const auto self = weak.lock()) self->storage_.serveTunnel(owned.release());
  };
  hosted->server_.emplace(engine.loop().context(), engine.options().host, port,
                          Server::Handlers{handler, tlsContext, handshakeFailed,
                                           engine.options().storage.productionHost(), takeTunnel},
                          engine.connections());
  hosted->identity_.port = hosted->server_->port();
  return hosted;
}

std::shared_ptr<HostedAccount> HostedAccount::makeDetached(Engine& engine,
                                                           const std::string& name) {
  return std::shared_ptr<HostedAccount>(new HostedAccount(engine, name, engine.options().key));
}

void HostedAccount::close() {
  server_.reset();
  nodesLease_.reset();
  nodes_.reset();
}

void HostedAccount::restart(const std::string& key) {
  ++revision_;
  nodesLease_.reset();
  // In a data folder, its files are about to be reused or removed, so its tasks must end first.
  if (engine_.store() != nullptr) nodes_.reset();
  engine_.dispose(std::move(nodes_));
  journal_.events.clear();
  journal_.requests.clear();
  identity_ = api::BatchAccount(identity_.name(), key, *this);
  identity_.port = server_->port();
  engine_.dispose(
      std::exchange(account_, scheduler::openAccount(engine_.options().scheduler, engine_.now())));
  if (engine_.store() != nullptr) nodesName = DataFolder::newNodesName(identity_.name());
}

std::set<std::string> HostedAccount::diskNames() const {
  std::set<std::string> names;
  for (const auto& [poolId, pool] : account_->pools) {
    for (const auto& [id, node] : pool.nodes) names.insert(node.disk->name);
  }
  return names;
}

NodeHost& HostedAccount::nodes() {
  if (nodes_) return *nodes_;
  const DataStore* store = engine_.store();
  if (engine_.options().scheduler.simulateTasks && store == nullptr) {
    return *(nodes_ = makeMemoryHost());
  }

  nodesLease_ = std::make_shared<bool>();
  // A host that is being disposed of can outlive this account, and still report.
  const auto report = [&loop = engine_.loop(), lease = std::weak_ptr(nodesLease_)](auto deliver) {
    loop.post([lease, deliver = std::move(deliver)] {
      if (!lease.expired()) deliver();
    });
  };
  nodes_ = makeProcessHost(
      {.accountName = identity_.name(),
       .accountUrl = engine_.access().httpsUrlOf(identity_.port) + '/',
       .inheritedVariables = engine_.access().inheritedVariables(),
       .cmdShim = engine_.options().cmdShim,
       .keptFolder = store != nullptr ? store->folder().pathOfNodes(nodesName) : "",
       .storage = engine_.options().storage,
       .onProgress =
           [this, report](const scheduler::ProcessProgress& progress) {
             report([this, progress] { scheduler::processProgressed(*account_, progress); });
           },
       .onEnded =
           [this, report](const scheduler::ProcessEnded& ended) {
             report([this, ended] { onProcessEnded(ended); });
           },
       .onWarning = [this,
                     report](const std::string& text) { report([this, text] { warnOnce(text); }); },
       .isolate = engine_.options().isolate,
       .containersOnHost = engine_.options().containersOnHost,
       .containerEngine = engine_.options().containerEngine,
       .engineVariables = engine_.access().engineVariables()});
  return *nodes_;
}

void HostedAccount::onProcessEnded(const scheduler::ProcessEnded& ended) {
  engine_.catchUp();
  if (!ended.reason.empty()) warn("a command did not run: " + ended.reason);
  if (const auto& failure = ended.transferFailure) {
    warn(fmt::format("{}: {}", scheduler::transferProblem(*failure).code, failure->reason));
  }
  scheduler::processEnded(*account_, ended);
  engine_.catchUp();
}

void HostedAccount::addCredentials(scheduler::StartProcess& process) {
  const NameValues& common = engine_.taskVariables();
  process.serviceVariables.insert(process.serviceVariables.end(), common.begin(), common.end());
  if (process.tokenForJob.empty()) return;
  const api::identity::Claims claims{.audience = "https://batch.core.windows.net/",
                                     .account = identity_.name(),
                                     .job = process.tokenForJob};
  process.serviceVariables.push_back(
      {"AZ_BATCH_AUTHENTICATION_TOKEN", engine_.issuer().issue(claims, wallClock())});
}

bool HostedAccount::runUntil(Time time, std::size_t budget) {
  if (account_->timeline.nextDue() <= time || isMidInstant(*account_)) ++revision_;
  return scheduler::runUntil(*account_, time, budget);
}

bool HostedAccount::emptyOutbox() {
  // Taken first, so that nothing is done twice if one of them throws.
  scheduler::Outbox outbox = std::exchange(account_->outbox, {});
  for (scheduler::Effect& effect : outbox.effects) {
    if (auto* process = std::get_if<scheduler::StartProcess>(&effect)) addCredentials(*process);
    if (engine_.store() == nullptr) nodes().apply(std::move(effect));
  }
  if (engine_.store() != nullptr) applyOnceStored(std::move(outbox.effects));
  for (std::string& warning : outbox.warnings) warnOnce(std::move(warning));
  Log& log = engine_.log();
  for (scheduler::Change& change : outbox.changes) {
    if (log.shows(LogLevel::info)) {
      log.write(LogLevel::info, change.time, logPrefix_ + describeChange(change));
    }
    journal_.events.add(std::move(change));
  }
  if (!outbox.changes.empty()) ++revision_;
  return !outbox.changes.empty();
}

/// No process starts, and no file goes, for a change that may yet be lost.
void HostedAccount::applyOnceStored(std::vector<scheduler::Effect> effects) {
  if (effects.empty()) return;
  nodes();
  engine_.store()->committer().afterCommit(
      [self = shared_from_this(), host = std::weak_ptr(nodes_),
       effects = std::move(effects)](const auto& hold) mutable {
        const auto current = host.lock();
        if (!current || current != self->nodes_) return;
        const bool leavesFiles = std::ranges::any_of(effects, [](const auto& effect) {
          return std::holds_alternative<scheduler::LeaveFiles>(effect);
        });
        for (scheduler::Effect& effect : effects) current->apply(std::move(effect));
        // A simulated task may be complete already, and must not be seen so without its files.
        if (leavesFiles) current->withFiles([hold](api::NodeFiles&) {});
      });
}

std::string HostedAccount::whyStopped() {
  DataStore* store = engine_.store();
  if (store == nullptr || !store->committer().paused()) return {};
  return "Nothing moves until the state can be saved again: " + store->committer().failure();
}

Time HostedAccount::wallClock() {
  return wallTime();
}

void HostedAccount::advance(Duration by, std::function<void()> done) {
  engine_.advance(by, [self = shared_from_this(), done = std::move(done)] { done(); });
}

void HostedAccount::reset() {
  engine_.reset();
}

void HostedAccount::saveSnapshot(const std::string& file, std::function<void(std::string)> done) {
  saveSnapshotOf(engine_, file, std::move(done));
}

void HostedAccount::restoreSnapshot(const std::string& file) {
  engine_.restoreSnapshot(file);
}

void HostedAccount::waitUntil(const api::Request& request, std::function<bool()> condition,
                              Duration timeout, std::function<void()> done) {
  engine_.hold({[this, condition = std::move(condition)] { return isClosed() || condition(); },
                std::chrono::steady_clock::now() + timeout, request.isAbandoned,
                [self = shared_from_this(), done = std::move(done)] { done(); }});
}

void HostedAccount::later(std::function<void()> work) {
  engine_.loop().post([self = shared_from_this(), work = std::move(work)] { work(); });
}

void HostedAccount::withFiles(api::FileWork work, api::Reply reply) {
  emptyOutbox();
  if (engine_.store() == nullptr) {
    workOnFiles(std::move(work), std::move(reply));
    return;
  }
  // Behind the effects that wait for their commit.
  Committer& committer = engine_.store()->committer();
  committer.whenSettled([&committer, losses = committer.losses(), self = shared_from_this(),
                         work = std::move(work), reply = std::move(reply)] {
    if (losses == committer.losses()) {
      self->workOnFiles(work, reply);
    } else {
      // The work rests on a state that has gone.
      reply({.status = 500, .note = committer.causeOfLoss()});
    }
  });
}

void HostedAccount::workOnFiles(api::FileWork work, api::Reply reply) {
  // `self` is moved on, so that the file thread is never the one to destroy its own host.
  nodes().withFiles([&loop = engine_.loop(), self = shared_from_this(), work = std::move(work),
                     reply = std::move(reply)](api::NodeFiles& files) mutable {
    loop.post([self = std::move(self), response = work(files), reply = std::move(reply)]() mutable {
      reply(std::move(response));
    });
  });
}

void HostedAccount::warn(std::string_view message) {
  engine_.log().write(LogLevel::warning, account_->now(), logPrefix_ + std::string(message));
}

void HostedAccount::warnOnce(std::string message) {
  engine_.log().warnOnce(account_->now(), logPrefix_ + std::move(message));
}

}  // namespace batchite::emulator
