#pragma once

#include <optional>

#include "scheduler/account.hpp"
#include "scheduler/runs/run_request.hpp"

// Faults that strike a run's resource files and output files. They are the scheduler's work, so
// that real and simulated runs meet them alike, and on its clock.

namespace batchite::scheduler {

struct StruckDownloads {
  Duration delay{};
  std::optional<Problem> failure;
};

StruckDownloads strikeDownloads(Account& account, const RunRequest& request);

/// Chooses the faults for a run's uploads. A process is told what to upload before it starts, but
/// only its exit code says which uploads are due, so no strike is counted yet.
void claimUploads(Account& account, Run& run, const RunRequest& request);
/// For a run that is about to drop its `uploadFaults`.
void releaseClaims(Account& account, const Run& run);
/// Takes the uploads that are to fail away from the process.
void withholdUploads(const Run& run, StartProcess& process);
/// Once the command has ended: puts a failed upload in `result`. Returns true if the run has to
/// wait for a throttled one, and then ends with that result when its `finish` fires.
bool strikeUploads(Account& account, Run& run, RunResult& result);
bool awaitsThrottledUploads(const Run& run);

}  // namespace batchite::scheduler
