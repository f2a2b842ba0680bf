#pragma once

#include "emulator/nodes/transfers/transfer_context.hpp"

namespace batchite::emulator {

/// Fetches the run's resource files, in order. Throws `TransferError` for the first that fails.
void downloadResourceFiles(TransferContext& context);

}  // namespace batchite::emulator
