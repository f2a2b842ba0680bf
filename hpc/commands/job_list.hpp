#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hpc/batch/jobs.hpp"
#include "hpc/syntax/arguments.hpp"

// The jobs that `squeue`, `sacct`, `scancel` and `scontrol` are asked about.

namespace batchite::hpc {

std::string stateName(JobState state);
std::string stateCode(JobState state);
std::string orNull(const std::string& text);
std::string timeOrUnknown(std::optional<Time> time);

/// The states of a job that has not ended.
std::set<JobState> liveStates();

/// An empty list lets everything through.
struct JobFilter {
  /// From the options `name`, `partition`, `user`, `me`, `account` and `state`.
  explicit JobFilter(const Arguments& arguments = {});

  /// Takes a list such as `7,8.0,9_[1,3]`. `refusal` starts the message about a bad one.
  void addIds(std::string_view list, std::string_view refusal);

  std::vector<JobId> ids;
  Words names;
  Words partitions;
  Words users;
  Words accounts;
  std::optional<std::set<JobState>> states;
};

struct ListedJob {
  Job job;
  std::vector<Element> elements;  ///< Those that the filter let through.
  bool whole = false;             ///< The filter left out none that is unfinished.
  bool atLimit = false;           ///< It runs as many elements as its limit allows.
};

struct JobSelection {
  std::vector<ListedJob> jobs;
  std::vector<int> unknownIds;
};

JobSelection selectJobs(BatchClient& client, const JobFilter& filter);

/// One line of a listing: an element, or all those of an array that have not started.
struct JobLine {
  const Job& job;
  Element element;
  std::string index;  ///< Such as `3` or `4-9%2`; empty for a plain job.
  bool gathered = false;
  std::string reason = "None";

  /// `7`, `7_3` or `7_[4-9%2]`.
  [[nodiscard]] std::string id() const;
  [[nodiscard]] Duration elapsed(Time now) const;
  /// The CPUs that it asked for or, once it has started, those that it got.
  [[nodiscard]] std::int64_t cpus() const;
  [[nodiscard]] std::string unmetDependency() const {
    return job.disabled || !element.added ? job.description.dependency : "";
  }
  /// Joined by commas.
  [[nodiscard]] std::string nodes(BatchClient& client) const;
};

std::vector<JobLine> linesOf(BatchClient& client, const std::vector<ListedJob>& jobs, bool gather);

}  // namespace batchite::hpc
