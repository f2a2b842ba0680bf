#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "api/host.hpp"
#include "api/service.hpp"
#include "emulator/clock.hpp"
#include "emulator/event_loop.hpp"
#include "emulator/log.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/options.hpp"
#include "emulator/skipper.hpp"
#include "scheduler/account.hpp"

namespace batchite::emulator {

/// Drives the scheduler: gives it requests, process exits and time, and carries out what it asks.
/// Once `loop` has started, only its thread may call this.
class Engine final : private api::Host {
 public:
  Engine(Options options, std::string endpoint, EventLoop& loop);

  void handle(const api::Request& request, api::Reply reply);
  void addCredential(api::Request& request) const { service_.addCredential(request); }

 private:
  struct Waiter {
    std::function<bool()> condition;
    RealTime deadline;
    std::function<void(bool)> done;
  };

  scheduler::Account& account() override { return *account_; }
  api::Journal& journal() override { return journal_; }
  Time wallClock() override { return wallTime(); }
  void advance(Duration by, std::function<void()> done) override;
  void reset() override;
  void waitUntil(std::function<bool()> condition, Duration timeout,
                 std::function<void(bool)> done) override;
  void withFiles(api::FileWork work, api::Reply reply) override;
  void warn(std::string_view message) override;
  void warnOnce(std::string message) override;

  std::unique_ptr<NodeHost> makeNodeHost();
  /// Does a slice of what is due, and arranges to be called again when there is more.
  void catchUp();
  void onAlarm();
  void emptyOutbox();
  void releaseWaiters();

  Options options_;
  std::string endpoint_;
  EventLoop& loop_;
  NameValues inheritedVariables_;
  Log log_;
  api::Journal journal_;
  api::Service service_;
  Clock clock_;
  Skipper skipper_;
  std::optional<scheduler::Account> account_;
  std::uint64_t generation_ = 0;  ///< Tells reports about processes from before a reset.
  bool behind_ = false;
  std::list<Waiter> waiters_;
  std::unique_ptr<NodeHost> nodes_;
};

}  // namespace batchite::emulator
