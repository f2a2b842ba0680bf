#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Bringing an account back from stored records, in two steps.

/// Rebuilds all that follows from the records: links, counts and queues. They come with their ids,
/// their owners, shared disks and their timers. Older data lacks the timers that follow from a
/// record's times, so those are set here if they are missing.
void relink(Account& account);

/// Goes on at `time`, which is when all that fell due meanwhile happens. No process has survived,
/// so each node that ran one reboots, and its tasks are requeued.
void resumeAt(Account& account, Time time);

}  // namespace batchite::scheduler
