#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Each puts Azure's diagnostic event in the outbox, if the settings ask for those.

void logPoolCreated(Account& account, const Pool& pool, const PoolSpec& spec);
/// These two describe `Pool::resizeUnderWay`. If that is empty, `logResizeEnd` logs nothing.
void logResizeStart(Account& account, const Pool& pool);
void logResizeEnd(Account& account, const Pool& pool);
void logPoolDeletionStart(Account& account, const Pool& pool);
void logPoolDeletionEnd(Account& account, const Pool& pool);
void logEvaluation(Account& account, const Pool& pool);

void logTaskStart(Account& account, const Task& task);
void logTaskEnd(Account& account, const Task& task);
void logRequeue(Account& account, const Task& task);
/// For a task that is ready. It is an event if no node of its pool has enough slots.
void logIfTooLarge(Account& account, const Task& task);
void logPreparationFailure(Account& account, const Task& task);
void logSpecialTaskEnd(Account& account, const SpecialRun& run, const SpecialTask& task);

}  // namespace batchite::scheduler
