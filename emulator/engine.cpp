#include "emulator/engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "scheduler/runs.hpp"

namespace batchite::emulator {
namespace {

// A millisecond or two of work, between which requests are served.
constexpr std::size_t timersPerSlice = 500;

NameValues variablesToInherit(const Options& options) {
  std::vector<std::string> names{"PATH"};
  names.insert(names.end(), options.passEnv.begin(), options.passEnv.end());
  NameValues variables;
  for (std::string& name : names) {
    if (const char* value = std::getenv(name.c_str()))
      variables.push_back({std::move(name), value});
  }
  return variables;
}

api::ServiceSettings serviceSettings(const Options& options) {
  api::ServiceSettings settings{options.account, options.key, options.authenticate,
                                options.allowHosts, options.strictImages};
  settings.allowedHosts.push_back(options.host);
  return settings;
}

Clock startClock(const Options& options) {
  return {options.startTime.value_or(wallTime()),
          options.clock == ClockKind::manual ? 0 : options.speed};
}

std::string describeChange(const scheduler::Change& change) {
  return fmt::format("{} {}{}{} {}{}{}", nameOf(change.kind), change.owner,
                     change.owner.empty() ? "" : "/", change.id, change.event,
                     change.detail.empty() ? "" : ": ", change.detail);
}

}  // namespace

Engine::Engine(Options options, std::string endpoint, EventLoop& loop)
    : options_(std::move(options)),
      endpoint_(std::move(endpoint)),
      loop_(loop),
      inheritedVariables_(variablesToInherit(options_)),
      log_(options_.logLevel),
      service_(serviceSettings(options_), *this),
      clock_(startClock(options_)),
      account_(std::in_place, options_.scheduler, clock_.now()),
      nodes_(makeNodeHost()) {
  // A clock that stands still goes back to the very same time at each reset.
  if (options_.clock == ClockKind::manual) options_.startTime = clock_.now();
}

std::unique_ptr<NodeHost> Engine::makeNodeHost() {
  if (options_.scheduler.simulateTasks) return makeMemoryHost();
  return makeProcessHost({.accountName = options_.account,
                          .accountUrl = endpoint_ + '/',
                          .inheritedVariables = inheritedVariables_,
                          .cmdShim = options_.cmdShim,
                          .onEnded =
                              [this, generation = generation_](scheduler::ProcessEnded ended) {
                                loop_.post([this, generation, ended = std::move(ended)] {
                                  if (generation != generation_) return;
                                  catchUp();
                                  if (!ended.reason.empty())
                                    warn("a command did not run: " + ended.reason);
                                  scheduler::processEnded(*account_, ended);
                                  catchUp();
                                });
                              },
                          .onWarning =
                              [this](std::string message) {
                                loop_.post(
                                    [this, message = std::move(message)] { warnOnce(message); });
                              }});
}

void Engine::handle(const api::Request& request, api::Reply reply) {
  catchUp();
  if (request.method != "GET" && request.method != "HEAD") skipper_.noteWrite();
  if (log_.shows(LogLevel::info)) {
    reply = [this, line = request.method + ' ' + request.target,
             reply = std::move(reply)](api::Response response) {
      log_.write(LogLevel::info, account_->now(),
                 fmt::format("{} -> {}{}{}", line, response.status,
                             response.note.empty() ? "" : " ", response.note));
      reply(std::move(response));
    };
  }
  service_.handle(request, std::move(reply));
  catchUp();
}

void Engine::catchUp() {
  behind_ = !runUntil(*account_, clock_.now(), timersPerSlice);
  emptyOutbox();
  releaseWaiters();

  RealTime wake = behind_ ? RealTime::min() : clock_.whenItShows(account_->timeline.nextDue());
  if (options_.clock == ClockKind::skip) wake = std::min(wake, skipper_.nextLook());
  for (const Waiter& waiter : waiters_) wake = std::min(wake, waiter.deadline);
  loop_.wakeBy(wake, [this] { onAlarm(); });
}

void Engine::onAlarm() {
  if (options_.clock == ClockKind::skip && !behind_) {
    catchUp();
    if (!behind_) clock_.advance(skipper_.jump(*account_, log_));
  }
  catchUp();
}

void Engine::emptyOutbox() {
  scheduler::Outbox& outbox = account_->outbox;
  for (scheduler::Effect& effect : outbox.effects) nodes_->apply(std::move(effect));
  for (std::string& warning : outbox.warnings) warnOnce(std::move(warning));
  if (!outbox.changes.empty()) skipper_.noteChange();
  for (scheduler::Change& change : outbox.changes) {
    if (log_.shows(LogLevel::info)) log_.write(LogLevel::info, change.time, describeChange(change));
    journal_.events.add(std::move(change));
  }
  outbox.effects.clear();
  outbox.warnings.clear();
  outbox.changes.clear();
}

void Engine::releaseWaiters() {
  // Answering one may bring the next request on its connection, and so another waiter.
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    const bool met = waiter->condition();
    if (!met && std::chrono::steady_clock::now() < waiter->deadline) {
      ++waiter;
      continue;
    }
    const auto done = std::move(waiter->done);
    waiters_.erase(waiter);
    done(met);
    waiter = waiters_.begin();
  }
}

void Engine::advance(Duration by, std::function<void()> done) {
  clock_.advance(by);
  const auto reached = [this, time = clock_.now(), generation = generation_] {
    return generation != generation_ || !behind_ || account_->now() > time;
  };
  waiters_.push_back({reached, RealTime::max(), [done = std::move(done)](bool) { done(); }});
}

void Engine::waitUntil(std::function<bool()> condition, Duration timeout,
                       std::function<void(bool)> done) {
  const RealTime deadline = std::chrono::steady_clock::now() + timeout;
  waiters_.push_back({std::move(condition), deadline, std::move(done)});
  loop_.wakeBy(deadline, [this] { onAlarm(); });
}

void Engine::reset() {
  ++generation_;
  journal_.events.clear();
  journal_.requests.clear();
  nodes_ = makeNodeHost();
  clock_ = startClock(options_);
  account_.emplace(options_.scheduler, clock_.now());
}

void Engine::withFiles(api::FileWork work, api::Reply reply) {
  emptyOutbox();
  nodes_->withFiles(
      [this, work = std::move(work), reply = std::move(reply)](api::NodeFiles& files) mutable {
        loop_.post([response = work(files), reply = std::move(reply)]() mutable {
          reply(std::move(response));
        });
      });
}

void Engine::warn(std::string_view message) {
  log_.write(LogLevel::warning, account_->now(), message);
}

void Engine::warnOnce(std::string message) {
  log_.warnOnce(account_->now(), std::move(message));
}

}  // namespace batchite::emulator
