#include "emulator/nodes/advice.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/io/descriptor.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/windows/windows_command.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::emulator {
namespace {

/// What a command's stderr complains of.
struct Complaints {
  bool readOnly = false;
  bool denied = false;
  bool notRoot = false;
  bool noAzureRoot = false;
  bool readOnlyMount = false;
};

std::string endOfFile(const std::string& path) {
  constexpr off_t most = 4096;
  // The command may have put a pipe in the file's place.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  const off_t start = std::max<off_t>(::lseek(file.get(), 0, SEEK_END) - most, 0);
  std::string text(most, '\0');
  text.resize(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), start), 0));
  return text;
}

Complaints complaintsIn(const Circumstances& circumstances) {
  const std::string errors = endOfFile(circumstances.directory + "/stderr.txt");
  const std::string_view refusedWrite = circumstances.kind == scheduler::NodeKind::confined
                                            ? "permission denied"
                                            : "read-only file system";
  Complaints found;
  for (std::string_view rest = errors; !rest.empty();) {
    const std::string line = lower(takePart(rest, "\n"));
    const auto says = [&](std::initializer_list<std::string_view> phrases) {
      return std::ranges::any_of(
          phrases, [&](std::string_view phrase) { return line.find(phrase) != std::string::npos; });
    };
    // A refused login or a read-only mount would fail on any kind of node, so the node is not to
    // blame.
    if (says({"permission denied (publickey"})) continue;
    const bool namesMount = says({"/fsmounts/"});
    const bool namesAbsolutePath = says({" /", "'/", "\"/", "‘/"});
    if (!circumstances.readOnlyMounts.empty() && says({refusedWrite}) &&
        (namesMount || !namesAbsolutePath)) {
      found.readOnlyMount = true;
      continue;
    }
    if (namesMount) continue;
    found.readOnly |= says({"read-only file system", "required read/write access"});
    found.denied |= says({"permission denied", "operation not permitted"});
    found.notRoot |= says({"are you root", "must be root", "be run as root", "superuser",
                           "sudo: ", "cannot lock /etc/"});
    found.noAzureRoot |=
        says({azureNodeRoot}) && says({"no such file", "nonexistent", "not found"});
  }
  return found;
}

std::string howToGetMachine(const Circumstances& circumstances) {
  const std::string& obstacle = abilities().noMachines;
  if (obstacle.empty()) return "Use `--nodes machine`.";
  return fmt::format("Machine nodes cannot be had, because {}. {}{}", obstacle,
                     howToAllowMachines(),
                     circumstances.kindWasNamed ? " Then use `--nodes machine`." : "");
}

std::string howToChangeSystem(std::string_view whyReadOnly) {
  if (whyReadOnly.ends_with("is not installed")) return "Run `sudo apt install fuse-overlayfs`.";
  if (whyReadOnly.starts_with("/dev/fuse")) {
    return ::access("/dev/fuse", F_OK) == 0
               ? "Run `sudo chmod 666 /dev/fuse`."
               : "Run `sudo modprobe fuse`, or start the container with `--device /dev/fuse`.";
  }
  return "Put TMPDIR, or the data folder, on a file system such as ext4 or XFS.";
}

std::string adviceOnMachine(const Circumstances& circumstances, const Complaints& complaints) {
  if (!circumstances.isAdmin) {
    if (!complaints.readOnly && !complaints.notRoot) return "";
    return "Only `admin` may change a node's system, as on Azure, so set the elevationLevel of its "
           "user to admin. To let it change a folder of yours, use `--writable DIR`.";
  }
  const bool refused = complaints.readOnly || complaints.denied || complaints.notRoot;
  if (!refused || circumstances.whyReadOnly.empty()) return "";
  return fmt::format("{}, because {}. {}", readOnlySystem, circumstances.whyReadOnly,
                     howToChangeSystem(circumstances.whyReadOnly));
}

std::string adviceWhenConfined(const Circumstances& circumstances, const Complaints& complaints) {
  if (!complaints.denied && !complaints.notRoot && !complaints.noAzureRoot) return "";
  return fmt::format(
      "It ran on a confined node, which has no root user and no {}, and can write only its own "
      "folders. {} Or use `--writable DIR` for a folder of yours, or `--nodes host` to give tasks "
      "your own rights.",
      azureNodeRoot, howToGetMachine(circumstances));
}

std::string adviceOnHost(const Circumstances& circumstances, const Complaints& complaints) {
  const bool lacksRoot =
      circumstances.isAdmin && ::geteuid() != 0 && (complaints.denied || complaints.notRoot);
  if (!lacksRoot) return "";
  return "It ran on a host node, where `admin` has only your own rights. " +
         howToGetMachine(circumstances);
}

/// Whether less is left than the agent keeps in reserve, or there is no room for another file.
bool isNearlyFull(const std::string& folder) {
  constexpr std::uint64_t reservedBytes = 1'000'000;
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0) return false;
  const std::uint64_t left = (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
  const std::uint64_t hundredth = disk.f_blocks * disk.f_frsize / 100;
  return left < std::min(reservedBytes, hundredth) || (disk.f_files > 0 && disk.f_ffree == 0);
}

std::string adviceFor(const Circumstances& circumstances, const scheduler::ProcessEnded& ended) {
  // A shell exits with this for a file that is not executable, and also prints "Permission denied".
  constexpr int notExecutable = 126;
  const int* exitCode = std::get_if<int>(&ended.outcome);
  if (exitCode == nullptr || *exitCode <= 0 || *exitCode == notExecutable ||
      circumstances.inContainer)
    return "";

  // By `NodeKind`.
  constexpr std::array advisers{adviceOnHost, adviceWhenConfined, adviceOnMachine};
  const Complaints complaints = complaintsIn(circumstances);
  std::string advice =
      advisers.at(static_cast<std::size_t>(circumstances.kind))(circumstances, complaints);
  if (advice.empty() && complaints.readOnlyMount) {
    return fmt::format(
        "It may have written to a read-only mount ({}). To write there, as on Azure, the mount "
        "must have no read-only option, and any SAS must allow writing.",
        fmt::join(circumstances.readOnlyMounts, ", "));
  }
  if (!advice.empty() && circumstances.isAdmin && circumstances.isStartTask) {
    advice += " To go on without this start task, use `--admin-start-tasks simulate`.";
  }
  return advice;
}

}  // namespace

Circumstances circumstancesOf(const RunSite& site, const std::string& whyReadOnly) {
  std::vector<std::string> readOnlyMounts;
  for (const scheduler::Mount& mount : site.run.mounts) {
    if (mount.readOnly) readOnlyMounts.push_back(mount.path);
  }
  return {.kind = site.kind,
          .kindWasNamed = site.settings.nodes.kind.has_value(),
          .isAdmin = site.run.user.admin,
          .isStartTask = site.run.kind == scheduler::RunKind::start,
          .whyReadOnly = whyReadOnly,
          .directory = fmt::format("{}/{}", site.diskPath, site.run.directory.path),
          .isWindows = site.run.os == scheduler::OperatingSystem::windows,
          .inContainer = site.inContainer(),
          .readOnlyMounts = std::move(readOnlyMounts)};
}

void interpretEnd(const Circumstances& circumstances, scheduler::ProcessEnded& ended) {
  int* exitCode = std::get_if<int>(&ended.outcome);
  if (exitCode != nullptr && *exitCode == 0) return;
  if (exitCode != nullptr && circumstances.isWindows)
    *exitCode = windowsExitCode(*exitCode, circumstances.directory);
  ended.diskIsFull = isNearlyFull(circumstances.directory);
  ended.advice = adviceFor(circumstances, ended);
}

scheduler::ProcessEnded failedLaunch(const scheduler::StartProcess& process,
                                     scheduler::LaunchFault fault, std::string reason) {
  scheduler::ProcessEnded ended{.run = process.run,
                                .outcome = fault,
                                .reason = std::move(reason),
                                .diskIsFull = fault == scheduler::LaunchFault::diskFull};
  if (fault != scheduler::LaunchFault::programNotFound) return ended;
  if (process.os == scheduler::OperatingSystem::windows) {
    const std::string_view line = trimmed(process.commandLine);
    if (line.starts_with('/') || line.starts_with("\"/")) {
      ended.advice =
          "A Windows node has no Unix paths, here or on Azure. Use `cmd /c`, or a Linux pool. If "
          "its nodes have the program on their PATH, give only its name.";
    }
  } else if (startsWithCmd(process.commandLine)) {
    ended.advice =
        "A Linux node has no cmd, here or on Azure. Use `/bin/sh -c`, or a Windows pool. To have "
        "sh run it all the same, use `--cmd-shim`, the option cmdShim.";
  }
  return ended;
}

std::string howToAllowMachines() {
  std::vector<std::string> steps;
  if (::access("/run/.containerenv", F_OK) == 0) {
    steps.emplace_back(
        "Start the container with `--security-opt seccomp=unconfined --security-opt unmask=ALL`.");
  } else if (::access("/.dockerenv", F_OK) == 0) {
    steps.emplace_back(
        "Start the container with `--security-opt seccomp=unconfined --security-opt "
        "apparmor=unconfined --security-opt systempaths=unconfined`.");
  }
  struct Switch {
    std::string name;
    std::string_view forbids;
    std::string_view allows;
  };
  for (const auto& [name, forbids, allows] :
       {Switch{"kernel.apparmor_restrict_unprivileged_userns", "1\n", "0"},
        Switch{"kernel.unprivileged_userns_clone", "0\n", "1"},
        Switch{"user.max_user_namespaces", "0\n", "15000"}}) {
    std::string file = "/proc/sys/" + name;
    std::ranges::replace(file, '.', '/');
    if (readIfPossible(file) == forbids) {
      steps.push_back(fmt::format("Run `sudo sysctl {}={}`.", name, allows));
    }
  }
  if (steps.empty()) return "They need Linux 5.12 or later, with user namespaces allowed.";
  return fmt::format("{}", fmt::join(steps, " "));
}

}  // namespace batchite::emulator
