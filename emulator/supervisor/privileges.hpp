#pragma once

// What a keeper gives up before it starts a command. Each returns false with `errno` set.

namespace batchite::supervisor {

/// Lets this process and its descendants write only to `writable`, which ends in a null pointer,
/// and signal only each other. It takes away every privilege, unless root needs one to write those.
bool confineTo(char** writable);

/// For a user other than `admin`: set-user-id programs give it no rights. If the emulator is root,
/// the user can still ignore file modes, and the mounts decide what it can change.
bool becomeOrdinary(bool keepsAccessToFiles);

}  // namespace batchite::supervisor
