#pragma once

#include <csignal>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

// What a command asks of the process that it runs in.

namespace batchite::hpc {

/// The exit code for signal n is this + n.
inline constexpr int exitBySignal = 128;

using Variables = std::map<std::string, std::string>;

Variables environment();
/// None if it is unset or empty.
std::optional<std::string> variable(const char* name);

std::string userName();
std::string hostName();
std::string programPath();

/// The variables of the nearest process above this one that runs `PROGRAM command`.
std::optional<Variables> environmentOfAncestor(std::string_view command);
/// The descendants of `process` outside its process group, parents first. A script and each task
/// get a group of their own. So this leaves out the helpers that a shell started for the process,
/// such as the `tee` in `srun x > >(tee log)`.
std::vector<pid_t> workOf(pid_t process);
/// Like `fork`, but the child leads a new process group.
pid_t forkIntoOwnGroup();
/// Keeps orphans among this process's descendants.
void adoptOrphans();
/// Has this process killed when its parent ends.
void endWithParent();
/// Waits for the only lock on an open file, or gives it up. False if that fails.
bool lockFile(int descriptor, bool take);
/// Blocks them, and returns their set.
sigset_t blockSignals(std::initializer_list<int> signals);
void unblockAllSignals();

/// A descriptor that can be read while one of `signals`, which must be blocked, is pending.
int watchSignals(const sigset_t& signals);
/// Takes one signal from such a descriptor.
std::optional<int> readSignal(int descriptor);

/// `-` is standard input. Throws `Refusal` if it cannot be read, or has more than `mostBytes`.
std::string readFile(const std::string& path, std::size_t mostBytes);

/// Writes at once. False if that fails.
bool writeOutput(std::string_view text);
bool writeError(std::string_view text);

/// Writes to standard error in a command's name, as in `sbatch: warning: ...`.
struct Voice {
  std::string command;

  void say(std::string_view lines, std::string_view label = "") const;
  void warn(std::string_view lines) const { say(lines, "warning: "); }
  void error(std::string_view lines) const { say(lines, "error: "); }
};

}  // namespace batchite::hpc
