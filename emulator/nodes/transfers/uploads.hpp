#pragma once

#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/transfers/transfer_context.hpp"

namespace batchite::emulator {

inline bool isDue(const scheduler::OutputFile& file, int exitCode) {
  return exitCode == 0 ? file.onSuccess : file.onFailure;
}

/// Uploads the output files that are due, and writes Azure's two logs of that. One that fails does
/// not stop the others; the first failure is then thrown as a `TransferError`.
void uploadOutputFiles(TransferContext& context, const Environment& variables, int exitCode);

}  // namespace batchite::emulator
