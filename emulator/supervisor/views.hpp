#pragma once

#include <cstdint>

#include <sys/types.h>

#include "emulator/supervisor/protocol.hpp"

// A machine's namespaces, which its first process holds.
//
// That process may change the machine's mounts, and so tasks do not run beside it. `admin` is root
// in a user namespace below it, where the kernel locks the mounts that it is given. Each other user
// is in a namespace below that one, in which the same real user has another number.

namespace batchite::supervisor {

// These two answer the request. After a boot that fails, the machine is of no use.
bool bootMachine(const Request& request, char* text);
void makeView(const Request& request, char* text);

/// For a keeper: moves it into a view, as that view's user, and closes the machine's descriptors.
/// Returns false, with `errno` set.
bool enterView(std::uint32_t view);

/// Shows tasks what has changed among the host's files.
void refreshViews();
/// Whether a task has left what only memory holds, such as a mount or a file in `/dev/shm`.
bool holdsTasksState();
bool isFuseServer(pid_t process);

}  // namespace batchite::supervisor
