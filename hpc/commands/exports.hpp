#pragma once

#include <string>
#include <string_view>

#include "hpc/batch/client.hpp"
#include "hpc/process.hpp"
#include "hpc/syntax/words.hpp"

// The variables that a job takes from its submitter.

namespace batchite::hpc {

/// Applies `--export` to this process's variables.
Variables exportedVariables(std::string_view exports, bool withAll = true);

/// The names in an `--export` list, without their values. Empty if the list has `ALL`.
std::string namesInExport(std::string_view exports);

/// Removes the variables that hold an emulator's secrets or address, since anyone may read a stored
/// job and another emulator may run it. Returns the removed names that the user had set.
Words removeAccountVariables(Variables& variables, const Account& account);

/// Exported variables replace the task's own, except that Java's options are added to those that
/// the emulator gave.
void addExportedVariables(Variables& ofTask, const Variables& exported);

}  // namespace batchite::hpc
