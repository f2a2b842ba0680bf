#pragma once

#include <unordered_set>

namespace batchite::emulator {

class Connection;

/// The connections on all of an emulator's ports, which share one budget of descriptors. Each
/// enters and leaves by itself.
struct OpenConnections {
  std::unordered_set<Connection*> all;
  std::unordered_set<Connection*> servingFiles;  ///< These hold a second descriptor.

  void addFile(Connection* connection) {
    makeRoom(connection);
    servingFiles.insert(connection);
  }
  void remove(Connection* connection) {
    all.erase(connection);
    servingFiles.erase(connection);
  }

  /// If the budget is spent, closes a connection other than `spared`.
  void makeRoom(const Connection* spared = nullptr) const;
  /// The one that has been quiet for longest. Those that await an answer are quiet through no fault
  /// of theirs, and are passed over unless they are the most. Null if there is none.
  [[nodiscard]] Connection* leastMissed(const Connection* spared = nullptr) const;
};

}  // namespace batchite::emulator
