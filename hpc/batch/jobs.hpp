#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hpc/batch/client.hpp"
#include "hpc/job.hpp"

// Job 7 is the Batch job `slurm-7`, with a task for each index of its array. An array of three also
// owns the ids 8 and 9, since each of its elements has one.

namespace batchite::hpc {

std::string batchJobId(int id);
std::string jobPath(int id);
/// A short name for the node. The same id always gives the same name.
std::string nodeName(std::string_view partition, std::string_view nodeId);

struct Job {
  int id = 0;
  JobDescription description;
  bool ended = false;
  bool disabled = false;
  bool submitted = false;  ///< All its tasks have been added.
  std::string eTag;
  Time submitTime;
  Time changeTime;   ///< When its state last changed.
  NameValues steps;  ///< The steps of its ended elements; see `steps.hpp`.

  [[nodiscard]] bool isArray() const { return !description.array.empty(); }
  /// Whether we know, without reading its tasks, that no element has started or ended. A gradual
  /// job loses the `untouched` mark before it gets a task. For other jobs, the mark counts only
  /// while they are disabled.
  [[nodiscard]] bool isUntouched() const {
    return description.untouched && !ended && (disabled || description.gradual);
  }
};

enum class JobState : std::uint8_t {
  pending,
  running,
  completing,
  completed,
  failed,
  cancelled,
  timeout
};

/// A plain job, or one element of an array.
struct Element {
  int id = 0;
  int index = 0;
  JobState state = JobState::pending;
  std::optional<Time> start;
  std::optional<Time> end;
  int exitCode = 0;
  int signal = 0;
  int restarts = 0;
  bool added = true;  ///< Whether Batch has its task.
  std::string firstNodeId;
  Words otherNodeIds;   ///< The other nodes that it holds, even while it waits for more.
  std::string failure;  ///< Why Batch could not run it.

  [[nodiscard]] bool finished() const { return state > JobState::completing; }
  [[nodiscard]] bool underWay() const { return state != JobState::pending && !finished(); }
};

/// The task `3` runs the element with that index. On several nodes, `3-1` and so on hold the
/// others.
std::string taskId(int index, int node = 0);
std::string taskPath(int id, int index, int node = 0);

/// In the order of their ids.
std::vector<Job> listJobs(BatchClient& client);
std::vector<Job> listLiveJobs(BatchClient& client);
std::optional<Job> getJob(BatchClient& client, int id);
/// The job that has this id, or whose element has.
std::optional<Job> findOwner(BatchClient& client, int id);
/// The highest id of a job that is not above `most`, or 0.
int highestJobId(BatchClient& client, int most);

std::vector<Element> listElements(BatchClient& client, const Job& job);
Element getElement(BatchClient& client, const Job& job, int index);
/// Whether `id` means this element.
bool names(const JobId& id, const Job& job, const Element& element);
int unfinishedElements(BatchClient& client, const Job& job);
/// The names of its nodes, the first being the one that runs its script.
Words nodesOf(BatchClient& client, const Job& job, const Element& element);

/// Changes a job's metadata. If another process changes it meanwhile, this reads it again and calls
/// `change` again. False if the job has ended.
bool amendJob(BatchClient& client, int id, const std::function<void(Job&)>& change);
/// Keeps it from starting more, and lets what runs go on.
void disableJob(BatchClient& client, int id);
/// Kills what runs. Does nothing to a job that has ended already.
void terminateJob(BatchClient& client, int id);
void setHeld(BatchClient& client, int id, bool held);

/// Sends a request that means nothing once its job has ended. False if it has.
bool sendIfLive(BatchClient& client, const BatchRequest& request);

}  // namespace batchite::hpc
