#pragma once

#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Job schedules, which start one job at a time.

Schedule& addSchedule(Account& account, const std::string& id, ScheduleSpec spec);
/// Affects only the jobs that start later.
void updateSchedule(Account& account, Schedule& schedule, ScheduleSpec spec);
void setScheduleEnabled(Account& account, Schedule& schedule, bool enabled);
void terminateSchedule(Account& account, Schedule& schedule, bool force = false);
void deleteSchedule(Account& account, Schedule& schedule, bool force = false);

// For the rest of the scheduler:

/// Starts its next job if that is due, or completes or removes it.
void reviewSchedule(Account& account, Schedule& schedule);

}  // namespace batchite::scheduler
