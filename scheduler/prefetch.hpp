#pragma once

#include "scheduler/account.hpp"

// With thousands of nodes, a node's records have left the processor's cache by its next turn. These
// begin to fetch the records of the next two turns. They change nothing.

namespace batchite::scheduler {

/// For the runs that end after the timer that is due.
void prefetchEndingRuns(const Timeline& timeline);
/// For the nodes that take tasks after this one, the first of its kind.
void prefetchVacanciesAfter(const Pool& pool, const Vacancy& first);

}  // namespace batchite::scheduler
