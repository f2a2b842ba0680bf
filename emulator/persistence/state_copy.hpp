#pragma once

#include <optional>

#include "api/rows/rows.hpp"
#include "emulator/persistence/database.hpp"
#include "emulator/persistence/live_state.hpp"
#include "emulator/persistence/roster.hpp"

namespace batchite::emulator {

/// An emulator's state, to and from rows: what a data folder and a snapshot have in common.
class StateCopy {
 public:
  explicit StateCopy(LiveState& state) : state_(state) {}

  [[nodiscard]] Roster roster() const;
  [[nodiscard]] StoredClock clock() const;

  static void save(Roster roster, api::rows::Rows& rows);
  static void save(StoredClock clock, api::rows::Rows& rows);
  /// Rules that come from the options are left out, unless `withGivenRules`.
  void saveWhole(LiveAccount& account, bool withGivenRules, api::rows::Rows& rows) const;
  /// With the rules, as for a snapshot.
  [[nodiscard]] api::rows::Rows saveAll() const;

  /// Empty if the database holds no state. Refuses that of another home account.
  [[nodiscard]] std::optional<Roster> readRoster(Database& database) const;
  static StoredClock readClock(Database& database);
  /// Reads every record as `load` would, and throws as that would, but changes nothing.
  void check(api::rows::RowSource& source, const Roster& roster) const;
  /// Ends all tasks, replaces all the state, and goes on at `time`.
  void load(api::rows::RowSource& source, const Roster& roster, Time time);

 private:
  LiveState& state_;
};

}  // namespace batchite::emulator
