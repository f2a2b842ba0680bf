#pragma once

#include <filesystem>
#include <ios>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/io/descriptor.hpp"
#include "base/time.hpp"
#include "hpc/batch/steps.hpp"
#include "hpc/job.hpp"
#include "hpc/syntax/file_pattern.hpp"

// What a running element shares with the `srun`s within it, as files in its task's folder.

namespace batchite::hpc {

struct Allocation {
  std::filesystem::path folder;
  JobDescription job;
  PatternValues values;  ///< For its script's file patterns.
  Words nodes;
  Time start;  ///< On Batch's clock. The times of steps count from it.

  void save() const;
  /// The allocation of the job that this process is part of, even if the script has changed its
  /// variables.
  static std::optional<Allocation> find();

  /// From `start` to a time on the same clock.
  [[nodiscard]] int secondsUntil(Time time) const;
  /// Whether the file has content from before this run of the element.
  [[nodiscard]] bool isFromEarlierRun(const std::filesystem::path& file) const;

  /// Tells the steps that the job is being ended, in words such as `CANCELLED AT ...`.
  void announceEnd(const std::string& words) const;
  /// Empty until then.
  [[nodiscard]] std::string announcedEnd() const;
};

/// The steps of a running element. A step adds a line when it starts and another when it ends.
class StepLedger {
 public:
  /// Makes the file if it is not there.
  explicit StepLedger(const Allocation& allocation);

  [[nodiscard]] std::vector<StepRecord> all() const;
  /// Those that have not ended, and whose `srun` has not been killed.
  [[nodiscard]] std::vector<StepRecord> running();
  [[nodiscard]] int nextId();
  /// It grows with every change.
  [[nodiscard]] std::size_t size() const;
  void add(const StepRecord& step) const;

  // For `std::scoped_lock`, among processes.
  void lock() const;
  void unlock() const;

 private:
  /// A step that waits asks after every change, so each line is read only once.
  void readNewLines();

  std::filesystem::path path_;
  Descriptor file_;
  std::streamoff bytesRead_ = 0;
  std::map<int, StepRecord> unended_;
  int nextId_ = 0;
};

void writeTaskFile(const std::filesystem::path& path, std::string_view text);

}  // namespace batchite::hpc
