#pragma once

#include <algorithm>
#include <chrono>
#include <set>
#include <string>

#include "api/rows/archive.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

// What is stored of the emulator itself.

namespace batchite::emulator {

struct RosterEntry {
  std::string primaryKey;  ///< Empty while the home account has the emulator's own.
  std::string secondaryKey;
  int port = 0;
  bool takesSharedKey = true;
  bool takesEntraTokens = true;
  bool takesTaskTokens = true;
  std::string nodes;  ///< The name of its folder in the data folder.

  void members(api::rows::Archive& archive) {
    archive("primaryKey", primaryKey)("secondaryKey", secondaryKey)("port", port)("nodes", nodes);
    archive("takesSharedKey", takesSharedKey)("takesEntraTokens", takesEntraTokens);
    archive("takesTaskTokens", takesTaskTokens);
  }
};

struct Roster {
  std::string home;
  std::string subscription;
  std::string resourceGroup;
  ById<RosterEntry> accounts;
  std::set<std::string, LessNoCase> closedNames;
  /// Whether these options were keeping command lines from being run.
  bool tasksSimulate = false;
  bool rulesSimulate = false;

  void members(api::rows::Archive& archive) {
    archive("home", home)("subscription", subscription)("resourceGroup", resourceGroup);
    archive("accounts", accounts)("closedNames", closedNames);
    archive("tasksSimulate", tasksSimulate)("rulesSimulate", rulesSimulate);
  }
};

/// A stored reading of the clock. A restart works out from it a time that is not before any that a
/// client has seen.
struct StoredClock {
  Time now;
  Time wall;
  double speed = 0;

  /// The time that the emulator was down is added at normal speed. A fast clock is stored one real
  /// second ahead instead, and stored again when it gets there.
  [[nodiscard]] Time resumption(Time wallNow) const {
    if (speed == 0) return now;
    const std::chrono::duration<double> lead(speed > 1 ? speed : 0.001);
    const auto passed = std::max(wallNow - wall, Duration::zero()) * std::min(speed, 1.0);
    return now + std::chrono::ceil<Duration>(lead) + std::chrono::ceil<Duration>(passed);
  }

  void members(api::rows::Archive& archive) { archive("now", now)("wall", wall)("speed", speed); }
};

}  // namespace batchite::emulator
