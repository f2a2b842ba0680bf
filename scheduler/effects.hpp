#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"
#include "scheduler/rules.hpp"
#include "scheduler/transfers.hpp"

namespace batchite::scheduler {

/// Names one attempt at one command.
using RunId = std::uint64_t;

enum class OperatingSystem : std::uint8_t { gnuLinux, windows };

/// What kind of node a command runs on, from the least protection for this machine to the most.
enum class NodeKind : std::uint8_t { host, confined, machine };

/// A directory on a node's disk.
struct Location {
  std::string
      disk;  ///< Unique in the account and safe as a file name. A reimaged node gets a new one.
  std::string path;  ///< From the node's root, such as `startup` or `workitems/j/job-1/t`.
};

/// How a node is known to the commands that run on it and on its neighbours.
struct NodeAddress {
  std::string ip;  ///< A loopback address.
  std::string hostName;
  std::string disk;
};

/// The nodes of one attempt at a multi-instance task.
struct Ensemble {
  std::vector<NodeAddress> nodes;  ///< The primary is first.
  std::string folder;  ///< From each node's root. It is the host's to use until the attempt ends.
};

/// A part of the node that a container sees.
struct BindMount {
  std::string source;  ///< `Shared`, `Startup`, `VfsMounts`, `Task`, `JobPrep` or `Applications`.
  bool readOnly = false;
};

struct ContainerSettings {
  std::string image;
  std::string runOptions;
  bool imageWorkingDirectory = false;
  std::optional<std::vector<BindMount>> mounts;  ///< Without any, the whole node is mounted.
  std::optional<std::string> registryIdentity;   ///< If it names its own registry; perhaps empty.
};

/// That of pool scope, and then those of task scope by `RunKind`. Azure numbers each ordinary
/// task's own user; here they share the last.
inline constexpr std::array<std::string_view, 5> autoUsers{
    "_azbatch", "_azbatchtask_start", "_azbatchtask_prep", "_azbatchtask_release",
    "_azbatchtask_1"};

/// The account that a command runs under.
struct NodeUser {
  std::string name;
  bool admin = false;

  bool operator==(const NodeUser&) const = default;
};

/// Empty the task directory, lay it out as Azure does, fetch the inputs, run the command in its
/// `wd`, and upload the outputs.
struct StartProcess {
  RunId run = 0;
  RunKind kind = RunKind::task;
  OperatingSystem os = OperatingSystem::gnuLinux;
  Location directory;
  std::string preparationPath;  ///< The job preparation task's directory on that disk, or empty.
  std::string commandLine;
  std::string tokenForJob;      ///< The job that it gets an authentication token for, if any.
  NameValues serviceVariables;  ///< `AZ_BATCH_*`, less those that are paths or name the account.
  NameValues userVariables;     ///< The job's, then the task's; a later one wins. Not yet expanded.

  std::vector<ResourceFile> resourceFiles;
  std::vector<OutputFile> outputFiles;
  std::vector<Package>
      packages;  ///< The node's, then the task's. Each is installed once on a disk.
  std::vector<Mount> mounts;
  SasAges sasAges;
  std::vector<std::string> containerImages;  ///< The pool's, for the run that sets the node up.
  /// Packages, mounts and images, with no directory or command. Exits 0.
  bool onlySetsUpNode = false;

  std::string poolId;
  NodeAddress node;
  std::string nodeAgent;
  NodeUser user;
  std::vector<std::string> namedUsers;  ///< The pool's accounts.
  /// The directories of the start and preparation tasks, if another account ran them.
  std::vector<std::string> othersDirectories;
  NodeKind queuedUnder = NodeKind::host;  ///< It may not run with less protection than this.
  std::shared_ptr<const ContainerSettings> container;
  std::shared_ptr<const Ensemble> ensemble;

  /// A multi-instance task's own command finds the directory as its coordination command left it.
  [[nodiscard]] bool keepsDirectory() const { return ensemble && kind == RunKind::task; }
  /// Every account on the node, always in the same order.
  [[nodiscard]] std::vector<std::string_view> nodeUsers() const {
    std::vector<std::string_view> names(autoUsers.begin(), autoUsers.end());
    names.insert(names.end(), namedUsers.begin(), namedUsers.end());
    return names;
  }
  /// Whether a `ProcessProgress` comes before its command starts.
  [[nodiscard]] bool hasInputs() const {
    return !resourceFiles.empty() || !packages.empty() || mountsBlobs();
  }
  [[nodiscard]] bool hasOutputs() const { return !outputFiles.empty() || mountsBlobs(); }
  [[nodiscard]] bool mountsBlobs() const {
    return std::ranges::any_of(mounts, [](const Mount& mount) { return mount.blobs != nullptr; });
  }
};

/// End the run's processes, and those it left behind if it has exited. No exit is reported.
struct KillProcess {
  RunId run = 0;
};

/// Empty the task directory, lay it out as Azure does, and put a simulated command's files in it.
struct LeaveFiles {
  Location directory;
  OperatingSystem os = OperatingSystem::gnuLinux;
  std::shared_ptr<const SimulatedOutput> output;  ///< Null for empty files.
  Time time;
};

/// Write a file of the node agent's own.
struct LeaveLog {
  Location file;
  std::string text;
  Time time;
};

/// Remove a task's or a job's directory or, with an empty path, the whole disk.
struct RemoveFiles {
  Location directory;
};

/// The node has stopped, and what it held in memory is gone. Its runs have been killed.
struct HaltNode {
  std::string disk;
};

/// Work that the scheduler asks of the outside world, to be done in order.
using Effect = std::variant<StartProcess, KillProcess, LeaveFiles, LeaveLog, RemoveFiles, HaltNode>;

struct ResourceUse {
  Duration userCpu{};
  Duration kernelCpu{};
  std::int64_t readOperations = 0;
  std::int64_t writeOperations = 0;
  std::int64_t readBytes = 0;
  std::int64_t writtenBytes = 0;

  bool operator==(const ResourceUse&) const = default;
};

enum class LaunchFault : std::uint8_t {
  programNotFound,
  launchFailed,
  diskFull,
  invalidImage,
  invalidContainer,
  emulatorFailed,  ///< Through no fault of the task.
};

/// The outside world's answer to a `StartProcess`.
struct ProcessEnded {
  RunId run = 0;
  /// The exit code, negative for death by a signal; or why the command never ran.
  std::variant<int, LaunchFault> outcome;
  std::string reason;  ///< For a fault: its cause, in a sentence for the user.
  ResourceUse use;
  /// With an exit code, an upload's; without one, that of the input which stopped the command.
  std::optional<TransferFailure> transferFailure;
  std::string containerId;  ///< If it ran in one.
  std::string
      advice;  ///< If the command may have failed for want of a machine node: how to get one.
  bool leftProcesses = false;  ///< They live on until the run is killed.
  bool diskIsFull = false;     ///< It failed, and its node's disk is all but full.
};

/// A run that moves files, or has a container, has passed from one of its stages to the next.
struct ProcessProgress {
  RunId run = 0;
  std::optional<int> exitCode;  ///< None as its command starts; set as its upload does.
  std::string containerId;      ///< Set, once, when its container has been created.
};

}  // namespace batchite::scheduler
