#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/ports/lease.hpp"
#include "api/ports/run_ledger.hpp"
#include "base/time.hpp"

namespace batchite::api {

/// What a control call can do to the whole emulator. All calls and callbacks are on one thread.
class Controls {
 public:
  virtual ~Controls() = default;

  /// Calls `done` with the new time, once everything that fell due has happened. `isAbandoned`
  /// tells whether the request's client has hung up.
  virtual void advance(Duration by, std::function<bool()> isAbandoned,
                       std::function<void(Time)> done) = 0;
  virtual void reset() = 0;
  virtual RunLedger& ledger() = 0;
  [[nodiscard]] virtual NamedAccounts namedAccounts() const = 0;
  // These two throw `std::invalid_argument` for a bad file, and then change nothing.
  /// `done` gets the cause of a later failure, or nothing.
  virtual void saveSnapshot(const std::string& file, std::function<void(std::string)> done) = 0;
  virtual void restoreSnapshot(const std::string& file) = 0;

  virtual std::optional<Lease>& lease() = 0;
  /// Throws `std::invalid_argument` for options that a running emulator cannot give a test.
  [[nodiscard]] virtual LeaseTerms termsFor(const std::string& options) const = 0;
  [[nodiscard]] virtual RemoteEnvironment environmentFor(const RemoteClient& client) const = 0;
  virtual void addCredential(Request& request) const = 0;
};

}  // namespace batchite::api
