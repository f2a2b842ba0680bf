#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "api/ports/accounts.hpp"
#include "api/service.hpp"
#include "emulator/blobs/azurite.hpp"
#include "emulator/blobs/linked_storage.hpp"
#include "emulator/config/options.hpp"
#include "emulator/engine/access.hpp"
#include "emulator/engine/hosted_account.hpp"
#include "emulator/engine/skipper.hpp"
#include "emulator/engine/waiters.hpp"
#include "emulator/platform/clock.hpp"
#include "emulator/platform/event_loop.hpp"
#include "emulator/platform/log.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {

class Database;
class DataStore;
struct Roster;

/// Gives the accounts their requests and their time. Once `loop` has started, only its thread may
/// call what is not `const`.
class Engine final : private api::Accounts {
 public:
  /// Listens at once, but answers only when `loop` runs. `options` has a key.
  Engine(Options options, EventLoop& loop);
  /// Call it after `loop` has stopped.
  ~Engine() override;

  /// For a request with no socket: it goes to the home account, with a credential if it has none.
  void handleInProcess(api::Request request, api::Reply reply);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const api::identity::TokenIssuer& issuer() const { return service_.issuer(); }
  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] const Access& access() const { return access_; }

  // For its accounts:

  EventLoop& loop() { return loop_; }
  LinkedStorage& storage() { return storage_; }
  Log& log() { return log_; }
  [[nodiscard]] const std::shared_ptr<OpenConnections>& connections() const { return connections_; }
  [[nodiscard]] Time now() const { return clock_.now(); }
  /// What every real task gets besides Azure's own.
  const NameValues& taskVariables();

  void handle(const api::Request& request, HostedAccount& listener, api::Reply reply);
  /// Does a slice of what is due, and arranges to be called again when there is more.
  void catchUp();
  void advance(Duration by, std::function<void()> done);
  void hold(Waiters::Wait wait);
  void reset();
  /// Destroys it on another thread, because that can take seconds. A reset's answer waits for it.
  void dispose(std::shared_ptr<void> garbage);
  /// Throws `std::invalid_argument`, with nothing changed, if the file is no sound snapshot.
  void restoreSnapshot(const std::string& file);
  /// Null without the option `data`.
  DataStore* store() { return store_.get(); }

  // For the store and snapshots:

  [[nodiscard]] const ById<std::shared_ptr<HostedAccount>>& accounts() const { return accounts_; }
  [[nodiscard]] const std::set<std::string, LessNoCase>& closedNames() const {
    return closedNames_;
  }
  api::management::Plane& management() { return service_.management(); }
  /// How often all the state has been replaced.
  [[nodiscard]] std::uint64_t resets() const { return resets_; }
  /// Ends all tasks, and leaves just the accounts of `roster`, empty, at `time`.
  void beginAgain(const Roster& roster, Time time);

 private:
  api::BatchAccount& home() override { return home_->identity(); }
  api::BatchAccount* find(std::string_view name) override;
  [[nodiscard]] bool wasClosed(std::string_view name) const override {
    return closedNames_.contains(name);
  }
  api::BatchAccount& open(const std::string& name) override;
  void close(api::BatchAccount& account) override;

  /// Empties the account if it is open, and else opens it, on `port` if that is free.
  api::BatchAccount& reopen(const std::string& name, const std::string& key, int port);
  /// Leaves only the home account, empty, at the time of the start.
  void clear();
  /// Leaves no half of a state behind if `load` throws.
  void replaceState(const std::function<void()>& load);
  /// Gives the home account, which is empty, the records of the option `state`.
  void seedHome();
  api::Reply afterConsequences(api::Reply reply);
  api::Reply afterDelay(const api::Request& request, api::Reply reply);
  /// Gives an engine that is empty the state that the options ask for.
  void begin();
  void serve(const api::Request& request, HostedAccount& listener, api::Reply reply);
  api::Reply whenStored(const api::Request& request, HostedAccount& listener, api::Reply reply);
  void onAlarm();

  std::unique_ptr<Azurite> azurite_;  ///< Before the options, which name its account.
  const Options options_;
  EventLoop& loop_;
  Log log_;
  api::Service service_;
  const Access access_;
  LinkedStorage storage_{options_.storage, access_.keyring(), service_.issuer()};
  std::optional<NameValues> taskVariables_;
  const Time firstTime_;
  Clock clock_;
  Skipper skipper_;
  std::uint64_t resets_ = 0;
  bool behind_ = false;
  Waiters waiters_;
  std::shared_ptr<OpenConnections> connections_ = std::make_shared<OpenConnections>();
  std::set<std::string, LessNoCase> closedNames_;
  std::unique_ptr<DataStore> store_;
  std::unique_ptr<Database> firstSnapshot_;  ///< Kept open, so that its file may go or change.
  std::shared_ptr<HostedAccount> home_;
  const int port_;
  ById<std::shared_ptr<HostedAccount>> accounts_;  ///< The home account too.
  int disposals_ = 0;
  WorkQueue disposer_;  // Last, so that it is drained while all that it may refer to still exists.
};

}  // namespace batchite::emulator
