#pragma once

#include <vector>

#include "hpc/batch/jobs.hpp"

// The Batch tasks of a job's elements.
//
// Batch runs one task on several nodes only in a pool whose nodes are never shared. So an element
// has a task for each node. The one that runs the script is added last, so it starts when the
// others hold their nodes.

namespace batchite::hpc {

inline constexpr int tasksInCollection = 100;

std::vector<BatchRequest> addTaskRequests(const JobDescription& job, int id,
                                          const std::vector<int>& indices);
/// Tells Batch to end the job with its last task. That also marks the submission as complete.
BatchRequest sealJobRequest(int id);
/// Sends one of the requests above, and retries tasks that Batch failed to add. Tasks that already
/// exist are no error.
void sendWholly(BatchClient& client, const BatchRequest& request);

/// Kills it if it runs, and keeps it from running if it waits.
void terminateElement(BatchClient& client, const Job& job, const Element& element);
/// Lets an element that was killed, or that failed, run again.
void reactivateElement(BatchClient& client, const Job& job, const Element& element);

/// Sets how long Batch lets a task run; zero is no limit. With `again`, Batch starts the task once
/// more if it now exits with an error.
void limitTask(BatchClient& client, const std::string& path, Duration longest, bool again = false);

}  // namespace batchite::hpc
