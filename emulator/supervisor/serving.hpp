#pragma once

#include <sys/types.h>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {

/// What sets the supervisor and a machine's first process apart.
struct Role {
  /// Returns false to stop serving.
  bool (*serve)(const Request& request, char* text);
  /// Whether a child that is no keeper is one of the role's own, rather than a task's orphan.
  bool (*owns)(pid_t child);
  void (*onOwnChildEnded)(pid_t child);
  /// Called a few times a second while any run goes on, unless it is null.
  void (*tick)();
};

/// Returns when the requests end, or the parent does.
void serveRequests(const Role& role);
/// Launches or kills a run with a keeper of this process.
void serveRun(const Request& request, char* text);

}  // namespace batchite::supervisor
