#pragma once

// A machine with a single real user has no other ids to give a file, but installers need `chown` to
// succeed. So it does, and the owner is only noted.

namespace batchite::supervisor {

// The extended attributes in which the ids are noted, in decimal.
inline constexpr const char* ownerAttribute = "user.batchite.owner";
inline constexpr const char* groupAttribute = "user.batchite.group";

/// For this process and its descendants, for as long as it lives. `setgroups` then succeeds too,
/// and does nothing. Returns false, with `errno` set, if it cannot.
bool onlyNoteOwners();

}  // namespace batchite::supervisor
