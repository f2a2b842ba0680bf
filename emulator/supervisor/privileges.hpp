#pragma once

// What a keeper gives up before it starts a command. Each returns false with `errno` set.

namespace batchite::supervisor {

/// Lets this process and its descendants write only to `writable`, which ends in a null pointer,
/// and signal only each other. It takes away every privilege, unless root needs one to write those.
bool confineTo(char** writable);

/// For a user other than `admin`, who gains nothing by running a set-user-id program. If the
/// emulator is root, the user still has root's way past the modes of files, and it is the mounts
/// that say what can be changed.
bool becomeOrdinary(bool keepsAccessToFiles);

}  // namespace batchite::supervisor
