#pragma once

#include <cstdint>

#include <sys/types.h>

// What fails here returns false or a negative number, with `errno` set.

namespace batchite::supervisor {

/// `fork`, with `CLONE_*` flags.
pid_t forkWith(std::uint64_t flags);

/// Writes the maps of a child that is in a new user namespace.
bool mapIds(pid_t child, const char* users, const char* groups);

/// Opens one of the process's namespaces, by its name under `/proc/PID/ns`.
int openNamespace(pid_t process, const char* kind);

/// A child that does nothing but hold new namespaces, for as long as it takes to open them.
class NamespaceHolder {
 public:
  explicit NamespaceHolder(std::uint64_t flags);
  NamespaceHolder(const NamespaceHolder&) = delete;
  NamespaceHolder& operator=(const NamespaceHolder&) = delete;
  ~NamespaceHolder();

  /// Negative if it could not be made.
  [[nodiscard]] pid_t process() const { return process_; }

 private:
  pid_t process_;
};

}  // namespace batchite::supervisor
