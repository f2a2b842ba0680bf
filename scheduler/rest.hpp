#pragma once

#include <optional>
#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// What is still under way, as a sentence; empty for what is at rest. A task that waits for a node
// is under way, even if none will ever come. One that waits for a dependency is not.

std::optional<std::string> unrest(const Job& job);
std::optional<std::string> unrest(const Account& account, const Pool& pool);
std::optional<std::string> unrest(const Account& account);

}  // namespace batchite::scheduler
