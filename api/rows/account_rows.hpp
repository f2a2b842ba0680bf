#pragma once

#include <string>

#include "api/rows/rows.hpp"
#include "api/rows/specs.hpp"
#include "scheduler/account.hpp"

// One account's scheduler, to and from rows. `name` is the account's.

namespace batchite::api::rows {

/// Names every part of the account. Its rules are left to the caller.
scheduler::Unsaved allPartsOf(const scheduler::Account& account);

/// Adds a row for each of `parts`: the record as it is now, or the order to erase it.
void saveAccount(scheduler::Account& account, const std::string& name,
                 const scheduler::Unsaved& parts, Specs& specs, Rows& rows,
                 const AfterRow& afterRow = {});

/// Fills a new account, as it was at the time of its last save. `scheduler::resumeAt` comes next.
/// Returns the parts that the next save must include, to bring an older format up to date.
scheduler::Unsaved loadAccount(scheduler::Account& account, const std::string& name,
                               RowSource& source, Specs& specs);

}  // namespace batchite::api::rows
