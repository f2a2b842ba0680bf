#pragma once

// A keeper can answer the calls by which its commands change a file's owner, mode or times. Either
// function holds for this process and its descendants, for as long as it lives, and returns false,
// with `errno` set, if it cannot.

namespace batchite::supervisor {

// The extended attributes in which owners are noted, as decimal ids.
inline constexpr const char* ownerAttribute = "user.batchite.owner";
inline constexpr const char* groupAttribute = "user.batchite.group";

/// A machine with a single real user has no other ids to give a file, but installers need `chown`
/// to succeed. This makes it succeed, and only records the owner. `setgroups` succeeds too, and
/// does nothing.
bool onlyNoteOwners();

/// Landlock lets a process change the mode, times and owner of any file that is its user's. This
/// refuses that outside `writable`, which ends in a null pointer. Inside, root's `chown` does
/// nothing.
bool guardAttributesOutside(char** writable);

}  // namespace batchite::supervisor
