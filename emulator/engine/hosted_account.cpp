#include "emulator/engine/hosted_account.hpp"

#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/auth/audiences.hpp"
#include "emulator/nodes/node_kind.hpp"
#include "emulator/persistence/kept_host.hpp"
#include "emulator/platform/clock.hpp"
#include "scheduler/events.hpp"
#include "scheduler/notices.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::emulator {
namespace {

std::string describeChange(const scheduler::Change& change) {
  return fmt::format("{} {}{}{} {}{}{}", nameOf(change.kind), change.owner,
                     change.owner.empty() ? "" : "/", change.id, change.event,
                     change.detail.empty() ? "" : ": ", change.detail);
}

template <class Item>
void keepForReuse(std::vector<Item>& spare, std::vector<Item>& used) {
  constexpr std::size_t mostKept = 1024;
  used.clear();
  if (used.capacity() <= mostKept) spare.swap(used);
}

}  // namespace

HostedAccount::HostedAccount(const Facilities& shared, const std::string& name,
                             const std::string& key)
    : shared_(shared),
      identity_(name, key, *this),
      logPrefix_(name == shared.options.account ? "" : "account " + name + ": "),
      storage_(shared.options, shared.storage, identity_,
               [this](HostedStorage::Done done) { return onLoop(std::move(done)); }) {
  beginEmpty();
}

void HostedAccount::beginEmpty() {
  journal_.began = wallTime();
  account_ = scheduler::openAccount(shared_.options.scheduler, shared_.clock.now());
  account_->settings.logsDiagnostics = true;
  account_->settings.nodeKind = [&options = shared_.options] {
    // Simulated tasks have no need to find out what this machine allows.
    return options.scheduler.simulateTasks ? options.nodes.kind.value_or(scheduler::NodeKind::host)
                                           : usualKind(options.nodes);
  };
  nodesName_ = shared_.durability.newNodesName(name());
}

void HostedAccount::listen(int port, std::shared_ptr<OpenConnections> connections) {
  // Connections stay open after the account has closed.
  const auto handler = [weak = weak_from_this()](const api::Request& request, api::Reply reply) {
    const auto self = weak.lock();
    if (self && !self->isClosed()) {
      self->shared_.handle(request, *self, std::move(reply));
    } else {
      reply({.status = 0});
    }
  };
  const auto tlsContext = [&access = shared_.access](const std::string& tunnelHost) {
    return access.keyring().contextFor(tunnelHost, wallTime());
  };
  const auto handshakeFailed = [&shared = shared_](const std::string& cause) {
    shared.log.warnOnce(shared.clock.now(), "a TLS handshake failed: " + cause +
                                                "; does the client trust BATCHITE_CA_FILE?");
  };
  const auto leaves = [&proxy = shared_.proxy](const std::string& tunnel) {
    return proxy.takes(tunnel);
  };
  const auto takeProxyClient = [weak = weak_from_this()](ProxyClient client) {
    if (const auto self = weak.lock())
      self->shared_.proxy.take(std::move(client),
                               self->shared_.access.httpUrlOf(self->identity_.port));
  };
  server_.emplace(shared_.loop.context(), shared_.options.host, port,
                  Server::Handlers{handler, tlsContext, handshakeFailed, leaves, takeProxyClient},
                  std::move(connections));
  identity_.port = server_->port();
}

void HostedAccount::close() {
  shared_.ledger.noteEndOf(name(), *account_);
  server_.reset();
  nodesLease_.reset();
  nodes_.reset();
}

std::shared_ptr<void> HostedAccount::restart(const std::string& key) {
  shared_.ledger.noteEndOf(name(), *account_);
  ++revision_;
  nodesLease_.reset();
  // Files that are kept are about to be reused or removed, so their tasks must end first.
  if (!nodesName_.empty()) nodes_.reset();
  journal_.events.clear();
  journal_.requests.clear();
  journal_.diagnostics.clear();
  identity_ = api::BatchAccount(name(), key, *this);
  identity_.port = server_->port();
  // The nodes come second, so they are destroyed first and their tasks end without delay.
  auto old = std::make_shared<std::pair<decltype(account_), decltype(nodes_)>>(std::move(account_),
                                                                               std::move(nodes_));
  beginEmpty();
  return old;
}

NodeHost& HostedAccount::nodes() {
  if (nodes_) return *nodes_;
  const Options& options = shared_.options;
  if (options.scheduler.simulateTasks && nodesName_.empty()) return *(nodes_ = makeMemoryHost());

  nodesLease_ = std::make_shared<bool>();
  // A host that is being disposed of can outlive this account, and still report.
  const auto report = [&loop = shared_.loop, lease = std::weak_ptr(nodesLease_)](auto deliver) {
    loop.post([lease, deliver = std::move(deliver)] {
      if (!lease.expired()) deliver();
    });
  };
  nodes_ = (nodesName_.empty() ? makeProcessHost : makeKeptHost)(
      {.accountName = name(),
       .accountUrl = shared_.access.httpsUrlOf(identity_.port) + '/',
       .inheritedVariables = shared_.access.inheritedVariables(),
       .cmdShim = options.cmdShim,
       .keptFolder = shared_.durability.pathOfNodes(nodesName_),
       .restoredFolder = std::move(restoredFolder_),
       .storage = options.storage,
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
       .onNotice = [this,
                    report](const Notice& raised) { report([this, raised] { notice(raised); }); },
       .onStored = [this, report] { report([this] { shared_.catchUp(); }); },
       .nodes = options.nodes,
       .containersOnHost = options.containersOnHost,
       .containerEngine = options.containerEngine,
       .engineVariables = shared_.access.engineVariables(),
       .activity = shared_.activity});
  return *nodes_;
}

void HostedAccount::adoptDisks(std::shared_ptr<TemporaryFolder> disks) {
  restoredFolder_ = std::move(disks);
  nodes();
}

void HostedAccount::onProcessEnded(const scheduler::ProcessEnded& ended) {
  shared_.catchUp();
  const auto run = account_->runs.find(ended.run);
  const auto subject = [&] {
    return run != account_->runs.end() ? scheduler::describeRun(run->second) : "a stopped task";
  };
  if (!ended.reason.empty()) warn(fmt::format("{} did not run: {}", subject(), ended.reason));
  if (const auto& failure = ended.transferFailure) {
    warn(fmt::format("{}: {}: {}", subject(), scheduler::transferProblem(*failure).code,
                     failure->reason));
  }
  if (!ended.advice.empty() && run != account_->runs.end() &&
      adviceGiven_.insert(ended.advice).second) {
    warn(fmt::format("{} failed. {}", subject(), ended.advice));
  }
  scheduler::processEnded(*account_, ended);
  shared_.catchUp();
}

void HostedAccount::addCredentials(scheduler::StartProcess& process) {
  storage_.dateSignatures(*account_, process);
  equipClusterRun(process);
  const NameValues& common = shared_.taskVariables();
  process.serviceVariables.insert(process.serviceVariables.end(), common.begin(), common.end());
  if (!process.onlySetsUpNode) {
    process.serviceVariables.push_back(
        {"IDENTITY_HEADER",
         shared_.access.issuer().taskSecret(name(), process.poolId, wallTime())});
  }
  if (process.tokenForJob.empty()) return;
  const api::identity::Claims claims{.audience = std::string(api::identity::batchAudience),
                                     .account = name(),
                                     .job = process.tokenForJob};
  process.serviceVariables.push_back(
      {"AZ_BATCH_AUTHENTICATION_TOKEN", shared_.access.issuer().issue(claims, wallTime())});
}

bool HostedAccount::runUntil(Time time, std::size_t budget, scheduler::AtProcess atProcess) {
  if (account_->timeline.nextDue() <= time || isMidInstant(*account_)) ++revision_;
  return scheduler::runUntil(*account_, time, budget, atProcess);
}

bool HostedAccount::isStoring() const {
  return nodes_ && nodes_->isStoring();
}

bool HostedAccount::emptyOutbox() {
  storage_.followAdvances(*account_);
  const scheduler::Outbox& held = account_->outbox;
  if (held.changes.empty() && held.effects.empty() && held.diagnostics.empty() &&
      held.notices.empty() && held.warnings.empty()) {
    return false;
  }
  // Taken first, so that nothing is done twice if one of them throws.
  scheduler::Outbox outbox = std::exchange(account_->outbox, std::exchange(spare_, {}));
  for (scheduler::Effect& effect : outbox.effects) {
    if (auto* process = std::get_if<scheduler::StartProcess>(&effect)) addCredentials(*process);
  }
  applyOnceSaved(std::move(outbox.effects));
  for (const Notice& notice : outbox.notices)
    shared_.ledger.notices.post({notice, name(), account_->now()});
  for (std::string& warning : outbox.warnings) warnOnce(std::move(warning));
  writeServiceLog(outbox.diagnostics);
  for (scheduler::DiagnosticEvent& event : outbox.diagnostics) {
    shared_.ledger.noteDiagnostic(name(), event);
    journal_.diagnostics.add(std::move(event));
  }
  keepForReuse(spare_.diagnostics, outbox.diagnostics);
  Log& log = shared_.log;
  for (scheduler::Change& change : outbox.changes) {
    if (log.shows(LogLevel::info)) {
      log.write(LogLevel::info, change.time, logPrefix_ + describeChange(change));
    }
    shared_.ledger.noteChange(name(), *account_, change);
    journal_.events.add(std::move(change));
  }
  const bool hasChanged = !outbox.changes.empty();
  if (hasChanged) ++revision_;
  keepForReuse(spare_.changes, outbox.changes);
  return hasChanged;
}

std::string HostedAccount::resourceId() const {
  if (!identity_.resourceId.empty()) return identity_.resourceId;
  return fmt::format(
      "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Batch/batchAccounts/{}",
      shared_.options.subscription, shared_.options.resourceGroup, name());
}

void HostedAccount::writeServiceLog(const std::vector<scheduler::DiagnosticEvent>& events) {
  if (events.empty()) return;
  std::set<std::string> holders;  // Names that share containers share the blob too.
  for (const std::string& storageAccount : identity_.serviceLogStorage) {
    if (!shared_.options.storage.account) {
      notice({notices::eventsNotStored, "account " + name(),
              "Its diagnostic events were not written, because no storage is linked."});
      break;
    }
    if (!holders.insert(shared_.options.storage.holderOf(storageAccount).name).second) continue;
    if (!serviceLog_) {
      serviceLog_.emplace(shared_.storage,
                          [&loop = shared_.loop, weak = weak_from_this()](std::string cause) {
                            loop.post([weak, cause = std::move(cause)] {
                              if (const auto self = weak.lock())
                                self->warnOnce("diagnostic events were not written: " + cause);
                            });
                          });
    }
    serviceLog_->write(storageAccount, resourceId(), events);
  }
}

void HostedAccount::finishServiceLog() {
  if (serviceLog_) serviceLog_->finish();
}

/// No process starts, and no file goes, for a change that may yet be lost.
void HostedAccount::applyOnceSaved(std::vector<scheduler::Effect> effects) {
  if (effects.empty()) {
    keepForReuse(spare_.effects, effects);
    return;
  }
  nodes();
  shared_.durability.afterCommit([self = shared_from_this(), host = std::weak_ptr(nodes_),
                                  effects = std::move(effects)](const auto& hold) mutable {
    const auto current = host.lock();
    if (!current || current != self->nodes_) return;
    for (scheduler::Effect& effect : effects) current->apply(std::move(effect));
    keepForReuse(self->spare_.effects, effects);
    // A task may be complete already, and must not be seen so without its files.
    current->secure(hold);
  });
}

std::string HostedAccount::whyStopped() const {
  const std::string cause(shared_.durability.whyPaused());
  return cause.empty() ? "" : "Nothing moves until the state can be saved again: " + cause;
}

void HostedAccount::waitUntil(const api::Request& request, std::function<bool()> condition,
                              Duration timeout, std::function<void()> done) {
  shared_.hold({[this, condition = std::move(condition)] { return isClosed() || condition(); },
                std::chrono::steady_clock::now() + timeout, request.isAbandoned,
                [self = shared_from_this(), done = std::move(done)] { done(); }});
}

void HostedAccount::inSlices(std::function<bool()> slice) {
  shared_.slicedWork.add([self = shared_from_this(), slice = std::move(slice)] { return slice(); });
}

void HostedAccount::withFiles(api::FileWork work, api::Reply reply) {
  emptyOutbox();
  // Behind the effects that wait for their commit.
  shared_.durability.whenSettled(shared_.durability.mark(),
                                 [self = shared_from_this(), work = std::move(work),
                                  reply = std::move(reply)](const Durability::Loss* loss) mutable {
                                   if (loss == nullptr) {
                                     self->workOnFiles(std::move(work), std::move(reply));
                                   } else {
                                     // The work rests on a state that has gone.
                                     reply({.status = 500, .note = loss->cause});
                                   }
                                 });
}

void HostedAccount::workOnFiles(api::FileWork work, api::Reply reply) {
  // `self` is moved on, so that the file thread is never the one to destroy its own host.
  nodes().withFiles([&loop = shared_.loop, self = shared_from_this(), work = std::move(work),
                     reply = std::move(reply)](api::NodeFiles& files) mutable {
    loop.post([self = std::move(self), response = work(files), reply = std::move(reply)]() mutable {
      reply(std::move(response));
    });
  });
}

HostedStorage::Done HostedAccount::onLoop(HostedStorage::Done done) {
  // Both are moved on, so that a transfer's thread is never the one to destroy the account.
  return [&loop = shared_.loop, self = shared_from_this(),
          done = std::move(done)](api::StorageOutcome outcome) mutable {
    loop.post(
        [self = std::move(self), done = std::exchange(done, {}), outcome = std::move(outcome)] {
          self->shared_.catchUp();
          done(outcome);
          self->shared_.catchUp();
        });
  };
}

void HostedAccount::notice(Notice notice) {
  ++revision_;
  shared_.ledger.notices.raise({std::move(notice), name(), account_->now()});
}

void HostedAccount::warn(std::string_view message) {
  shared_.log.write(LogLevel::warning, account_->now(), logPrefix_ + std::string(message));
}

void HostedAccount::warnOnce(std::string message) {
  shared_.log.warnOnce(account_->now(), logPrefix_ + std::move(message));
}

}  // namespace batchite::emulator
