#pragma once

#include <cstdint>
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
/// Short, and the same wherever the node's id is seen.
std::string nodeName(std::string_view partition, std::string_view nodeId);

struct Job {
  int id = 0;
  JobDescription description;
  bool ended = false;
  bool disabled = false;
  bool submitted = false;  ///< All its tasks have been added.
  std::string eTag;
  Time submitTime;
  Time changeTime;  ///< When its state last changed.

  [[nodiscard]] bool isArray() const { return !description.array.empty(); }
};

enum class JobState : std::uint8_t { pending, running, completed, failed, cancelled, timeout };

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
  std::string firstNodeId;
  std::string failure;  ///< Why Batch could not run it.

  [[nodiscard]] bool finished() const { return state > JobState::running; }
};

std::string taskPath(const Job& job, const Element& element);

/// In the order of their ids.
std::vector<Job> listJobs(BatchClient& client);
std::vector<Job> listLiveJobs(BatchClient& client);
std::optional<Job> getJob(BatchClient& client, int id);
/// The job that has this id, or whose element has.
std::optional<Job> findOwner(BatchClient& client, int id);
/// The highest id of a job that is not above `most`, or 0.
int highestJobId(BatchClient& client, int most);

std::vector<Element> listElements(BatchClient& client, const Job& job);
/// Whether `id` means this element.
bool names(const JobId& id, const Job& job, const Element& element);
int unfinishedElements(BatchClient& client, const Job& job);
/// The names of the nodes that a task has, the first being the one that runs its script.
Words nodesOfTask(BatchClient& client, const std::string& path, const JobDescription& job,
                  std::string_view firstNodeId);

/// Does nothing to what has ended already.
void cancelJob(BatchClient& client, int id);
void cancelElement(BatchClient& client, const Job& job, const Element& element);
void setHeld(BatchClient& client, Job job, bool held);

}  // namespace batchite::hpc
