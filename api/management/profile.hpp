#pragma once

#include "api/management/batch_accounts.hpp"

namespace batchite::api::management {

/// Gives the account's scheduler the settings from the record that its rules depend on.
void shareProfile(const AccountRecord& record);
/// The same for every account, after a restore.
void shareProfiles(ById<ResourceGroup>& groups);

}  // namespace batchite::api::management
