#pragma once

#include <string>

#include "api/management/bodies.hpp"
#include "base/time.hpp"

namespace batchite::api::management {

// An account's settings are its `tags`, its `identity` and the `properties` that its owner chooses.

Value defaultAccountSettings();

/// What a request does to the settings of an account or a pool.
struct SettingsChange {
  const Value& body;
  std::string resourceId;
  bool patches = false;  ///< In a PATCH, an empty list, object or id clears a member.
};

Value changeAccountSettings(Value settings, const SettingsChange& change, Time now);

/// The identity gets the ids that Azure adds.
void changeTagsAndIdentity(Value& settings, const SettingsChange& change);

}  // namespace batchite::api::management
