#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/management/bodies.hpp"
#include "api/management/resource_groups.hpp"
#include "scheduler/records/pool.hpp"

// Microsoft.BatchAI keeps only names and what it echoes. All changing state is in the default Batch
// account: a cluster is a pool, and a job is a Batch job with one task.

namespace batchite::api::management::batchai {

struct Resource {
  std::string id;
  std::string name;
  Time created;
  Value properties;  ///< What is echoed, if anything.
};

struct Bounds {
  int minimum = 0;
  int maximum = 0;
  int initial = 0;
};

struct ScaleSettings {
  std::optional<Bounds> autoScale;
  // Without `autoScale`:
  int target = 0;
  scheduler::Deallocation deallocation = scheduler::Deallocation::requeue;
};

struct Cluster : Resource {
  std::string poolId;
  scheduler::Tier tier = scheduler::Tier::dedicated;
  ScaleSettings scale;
  bool scaleUpdated = false;
};

struct Job : Resource {
  std::string batchJobId;  ///< Its task has this job's name.
};

struct Experiment : Resource {
  ById<Job> jobs;
};

struct Workspace : Resource {
  std::string location;
  Value tags;
  ById<Cluster> clusters;
  ById<Experiment> experiments;
};

struct Workspaces : Holdings {
  ById<Workspace> byName;

  [[nodiscard]] std::vector<Description> resources(const Call& call) const override;
  void release(const Call& call) override;
};

}  // namespace batchite::api::management::batchai
