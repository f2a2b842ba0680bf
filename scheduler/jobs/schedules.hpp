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

/// Has the schedule look again at what is due, because one of its jobs has ended or gone.
void reviewScheduleSoon(Account& account, Schedule& schedule);
void rearmSchedule(Account& account, Schedule& schedule);

}  // namespace batchite::scheduler
