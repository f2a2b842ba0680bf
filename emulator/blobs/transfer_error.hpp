#pragma once

#include <cerrno>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>

#include "scheduler/transfers.hpp"

namespace batchite::emulator {

using scheduler::TransferFault;

/// Why a file cannot be moved, in a sentence for the user with no full stop.
struct TransferError : std::runtime_error {
  TransferError(TransferFault kind, const std::string& reason, NameValues about = {})
      : std::runtime_error(reason), fault(kind), details(std::move(about)) {}

  TransferFault fault;
  NameValues details;
};

/// Ends work that nobody waits for any more.
inline void throwIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw std::runtime_error("The transfer was cancelled");
}

/// Runs `work`. Whatever stops it is thrown as a `TransferError` with `details`, and with the fault
/// `otherwise` unless it has one already or is a full disk.
void describingFailure(TransferFault otherwise, const NameValues& details, auto work) {
  try {
    work();
  } catch (TransferError& error) {
    if (error.details.empty()) error.details = details;
    throw;
  } catch (const std::system_error& error) {
    const bool full = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
    throw TransferError(full ? TransferFault::diskFull : otherwise, error.what(), details);
  } catch (const std::exception& error) {
    throw TransferError(otherwise, error.what(), details);
  }
}

}  // namespace batchite::emulator
