#pragma once

#include "api/management/json.hpp"
#include "base/time.hpp"

namespace batchite::api::management {

// An account's settings are its `tags`, its `identity` and the `properties` that its owner chooses.

Json defaultAccountSettings();
/// `settings`, with those that a request's `body` gives in their place.
Json changeAccountSettings(Json settings, const Json& body, Time now);

/// The `identity` of an account or a pool, with the ids that Azure adds. Null if there is none.
Json readIdentity(const Json& body, bool maySystemAssign);

}  // namespace batchite::api::management
