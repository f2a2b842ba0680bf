#pragma once

#include "scheduler/why/explanations.hpp"

namespace batchite::scheduler::why {

/// Why a task of an active job, with no dependency left, has no node.
Explanation explainQueued(const Account& account, const Task& task);

}  // namespace batchite::scheduler::why
