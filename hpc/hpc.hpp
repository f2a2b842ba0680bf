#pragma once

#include <optional>
#include <string>
#include <vector>

// Slurm's commands, and the submitting ones of PBS and LSF, as clients of the Batch REST API.

namespace batchite::hpc {

/// Runs the command if `argv` is one of ours, by the program's name or by its first argument.
/// Returns its exit code.
std::optional<int> runIfNamed(const std::vector<std::string>& argv);

}  // namespace batchite::hpc
