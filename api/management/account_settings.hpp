#pragma once

#include "api/management/bodies.hpp"
#include "base/time.hpp"

namespace batchite::api::management {

// An account's settings are its `tags`, its `identity` and the `properties` that its owner chooses.

Value defaultAccountSettings();
/// `settings`, with those that a request's `body` gives in their place.
Value changeAccountSettings(Value settings, const Value& body, Time now);

/// Puts the `tags` and the `identity` of `body`, if it has them, into the settings of an account or
/// a pool. The identity gets the ids that Azure adds.
void changeTagsAndIdentity(Value& settings, const Value& body);

}  // namespace batchite::api::management
