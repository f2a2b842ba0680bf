#pragma once

namespace batchite::supervisor {

/// Removes as much as it can of `name` in the directory `parent`, however deep or read-only it is.
/// It follows no link and enters no mount.
void removeTree(int parent, const char* name);

}  // namespace batchite::supervisor
