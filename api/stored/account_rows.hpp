#pragma once

#include <string>

#include "api/stored/rows.hpp"
#include "api/stored/specs.hpp"
#include "scheduler/account.hpp"

// One account's scheduler, to and from rows. `name` is the account's.

namespace batchite::api::stored {

/// Names every part of the account. Its rules are left to the caller.
scheduler::Unsaved allPartsOf(const scheduler::Account& account);

/// Adds a row for each of `parts`: the record as it is now, or the order to erase it.
void saveAccount(scheduler::Account& account, const std::string& name,
                 const scheduler::Unsaved& parts, Specs& specs, Rows& rows);

/// Fills a new account, as it was at the time of its last save. `scheduler::resumeAt` comes next.
void loadAccount(scheduler::Account& account, const std::string& name, RowSource& source,
                 Specs& specs);

}  // namespace batchite::api::stored
