#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "hpc/batch/jobs.hpp"

// Batch can only kill a task. For anything gentler, a command notes it in the job's metadata and
// then deletes a file in the task's folder. The process that supervises the script sees that the
// file has gone, and reads the job. A simulated task has no such process, so Batch ends it.

namespace batchite::hpc {

/// In a task's working directory.
inline constexpr const char* bellFile = "bell";
/// How long a job has between `SIGTERM` and `SIGKILL`.
inline constexpr auto killWait = std::chrono::seconds(30);

struct Order {
  enum class Kind : std::uint8_t { requeue, signalSteps, signalScript, signalAll };

  Kind kind = Kind::requeue;
  int signal = 0;
  std::optional<int> step;  ///< None for every step.
  int serial = 0;
  std::vector<int> indices;
};

/// The latest that the job was given, oldest first.
std::vector<Order> ordersOf(const JobDescription& job);

/// Deletes the `bellFile`, so that a running element's supervisor reads its job again. On the
/// element's other nodes, this ends the task that holds the node.
void ringBell(BatchClient& client, const Job& job, const Element& element, int node = 0);

/// `whole` says that the job has no other unfinished elements. Returns the indices of those that
/// were given time to end.
std::vector<int> cancelElements(BatchClient& client, const Job& job,
                                const std::vector<Element>& elements, bool whole);
void requeueElements(BatchClient& client, const Job& job, const std::vector<Element>& elements);
void signalElements(BatchClient& client, const Job& job, const std::vector<Element>& elements,
                    const Order& order);
/// Applies the job's current time limit to its unfinished tasks.
void applyTimeLimit(BatchClient& client, const Job& job);

}  // namespace batchite::hpc
