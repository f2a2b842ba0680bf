#pragma once

#include <optional>
#include <string>

namespace batchite::cli {

struct TaskLogArguments {
  std::optional<int> port;
  std::string task;  ///< `JOB/TASK`.
  bool follow = false;
};

/// Prints a task's `stdout.txt` to standard output, and its `stderr.txt` to standard error.
int printTaskLogs(const TaskLogArguments& arguments);

}  // namespace batchite::cli
