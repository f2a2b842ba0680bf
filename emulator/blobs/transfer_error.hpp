#pragma once

#include <cerrno>
#include <new>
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
  TransferError(TransferFault kind, const std::string& reason, NameValues about = {},
                bool isOurs = false)
      : std::runtime_error(reason), fault(kind), details(std::move(about)), isEmulators(isOurs) {}

  TransferFault fault;
  NameValues details;
  bool isEmulators;  ///< The emulator is at fault, not the task.
};

/// Ends work that nobody waits for any more.
inline void throwIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw std::runtime_error("The transfer was cancelled");
}

/// Runs `work`, and rethrows any failure as a `TransferError` with `details`. Its fault is
/// `otherwise`, unless it already has one or the disk is full.
void describingFailure(TransferFault otherwise, const NameValues& details, auto work) {
  try {
    work();
  } catch (TransferError& error) {
    if (error.details.empty()) error.details = details;
    throw;
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    const bool isOurs = code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN ||
                        code == EIO || code == ENOTCONN;
    throw TransferError(code == ENOSPC || code == EDQUOT ? TransferFault::diskFull : otherwise,
                        error.what(), details, isOurs);
  } catch (const std::bad_alloc& error) {
    throw TransferError(otherwise, error.what(), details, /*isOurs=*/true);
  } catch (const std::exception& error) {
    throw TransferError(otherwise, error.what(), details);
  }
}

}  // namespace batchite::emulator
