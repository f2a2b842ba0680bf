#pragma once

// How `ssh` gets from one node of a multi-instance task to another. The server is started by the
// coordination command's keeper, so what it runs is on that node, as that user, and ends with the
// attempt. The socket is abstract, because nodes share a network but no files.

namespace batchite::supervisor {

/// Listens, and leaves a child that runs each command sent to it by `sh -c`, with `variables`.
/// Returns false, with `errno` set, if it cannot.
bool startRemoteShellServer(const char* socketName, char** variables);

/// Has the server run `command` with our standard streams. Returns what `ssh` would exit with.
int runRemotely(const char* socketName, const char* command);

}  // namespace batchite::supervisor
