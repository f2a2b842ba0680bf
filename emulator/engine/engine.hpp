#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/ports/controls.hpp"
#include "api/service.hpp"
#include "emulator/blobs/azurite.hpp"
#include "emulator/engine/hosted_accounts.hpp"
#include "emulator/engine/pacer.hpp"
#include "emulator/engine/reception.hpp"
#include "emulator/persistence/database.hpp"
#include "emulator/persistence/live_state.hpp"
#include "emulator/persistence/restoration.hpp"

namespace batchite::emulator {

/// Wires an emulator's parts together, and replaces its state as a whole. Once `loop` has started,
/// other threads may call only `options`, `access` and `port`.
class Engine final : public api::Controls, public LiveState {
 public:
  /// Listens at once, but answers only when `loop` runs. `options` has a key. Stop `loop` before
  /// destroying it.
  Engine(Options options, EventLoop& loop);

  /// For a request with no socket: it goes to the home account, with a credential if it has none.
  void handleInProcess(api::Request request, api::Reply reply);

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] const Access& access() const { return access_; }
  Log& log() { return log_; }

  void advance(Duration by, std::function<bool()> isAbandoned,
               std::function<void(Time)> done) override;
  void reset() override;
  api::RunLedger& ledger() override { return ledger_; }
  [[nodiscard]] api::NamedAccounts namedAccounts() const override;
  void saveSnapshot(const std::string& file, std::function<void(std::string)> done) override;
  void restoreSnapshot(const std::string& file) override;
  std::optional<api::Lease>& lease() override { return lease_; }
  [[nodiscard]] api::LeaseTerms termsFor(const std::string& options) const override;
  [[nodiscard]] api::RemoteEnvironment environmentFor(
      const api::RemoteClient& client) const override;
  void addCredential(api::Request& request) const override { service_.addCredential(request); }

  [[nodiscard]] const Options& options() const override { return options_; }
  [[nodiscard]] Time now() const override { return clock_.now(); }
  [[nodiscard]] std::vector<LiveAccount*> accounts() const override;
  [[nodiscard]] const std::set<std::string, LessNoCase>& closedNames() const override {
    return accounts_.closedNames();
  }
  api::management::Plane& management() override { return service_.management(); }
  api::vault::Vaults& vaults() override { return service_.vaults(); }
  [[nodiscard]] std::uint64_t resets() const override { return accounts_.resets(); }
  void beginAgain(const Roster& roster, Time time) override;
  void catchUp() override { pacer_.catchUp(); }

 private:
  Facilities facilities(EventLoop& loop);
  const NameValues& taskVariables();
  /// Those that hold for a state before any request has come.
  void postFirstNotices();
  void logNotice(const api::PostedNotice& posted);
  /// Leaves only the home account, empty, at the time of the start.
  void clear();
  /// Null without the option `snapshot`.
  std::unique_ptr<Restoration> prepareFirstSnapshot();
  /// Gives an engine that is empty the state that the options ask for.
  void begin(std::unique_ptr<Restoration> firstSnapshot);
  /// Leaves no half of a state behind if `load` throws.
  void replaceState(const std::function<void()>& load);

  // Each part may use those above it, which are made before it and outlive it.
  std::unique_ptr<Azurite> azurite_;  ///< The options name its account.
  const Options options_;
  const Access access_{options_};
  Log log_;
  api::RunLedger ledger_{options_.notices,
                         [this](const api::PostedNotice& posted) { logNotice(posted); }};
  LinkedStorage storage_{options_.storage, access_.keyring(), access_.issuer()};
  Proxy proxy_;
  const Time firstTime_ = options_.startTime.value_or(wallTime());
  Clock clock_;
  std::unique_ptr<Durability> durability_;  ///< Holds its folder until all tasks have ended.
  const ActivityCount activity_;
  SlicedWork slicedWork_;
  HostedAccounts accounts_;
  const int port_ = accounts_.home().port;
  Pacer pacer_{clock_, accounts_};
  api::Service service_;
  Reception reception_{service_, accounts_, pacer_};
  std::unique_ptr<Database> firstSnapshot_;  ///< Kept open, so that its file may go or change.
  std::optional<NameValues> taskVariables_;
  std::optional<api::Lease> lease_;
};

}  // namespace batchite::emulator
