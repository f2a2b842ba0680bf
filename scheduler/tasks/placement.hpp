#pragma once

#include <cstddef>

#include "scheduler/account.hpp"

// Deciding which task runs on which node.

namespace batchite::scheduler {

/// Starts every task that can start, in the pools where something was offered. Stops after `most`,
/// which sets `Account::isPlacing`. Returns how many it placed.
std::size_t placeTasks(Account& account, std::size_t most);

}  // namespace batchite::scheduler
