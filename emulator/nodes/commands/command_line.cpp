#include "emulator/nodes/commands/command_line.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/words.hpp"
#include "emulator/nodes/commands/cmd_shim.hpp"
#include "emulator/nodes/windows/windows_command.hpp"
#include "emulator/platform/launch.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

/// On Windows each program reads its own line, and these read it as on Linux.
bool startsWithPosixProgram(std::string_view line) {
  line = trimmed(line);
  const std::string_view program = takePart(line, " \t\r\n");
  return program == "sh" || program == "bash";
}

void noticeOfPool(const RunSite& site, NoticeKind kind, std::string message) {
  if (site.settings.onNotice)
    site.settings.onNotice({kind, "pool " + site.run.poolId, std::move(message)});
}

CommandWords wordsOnWindows(const RunSite& site, const std::string& root,
                            const Environment& variables, const FileView* files) {
  const scheduler::StartProcess& run = site.run;
  // The programs are reported only afterwards, because a refused line runs none of them.
  std::vector<std::string> programs;
  CommandWords words;
  if (startsWithPosixProgram(run.commandLine)) {
    words = splitCommandLine(run.commandLine);
    programs.push_back(words.front());
  } else {
    const WindowsSite windows{{root, run.mounts},
                              variables,
                              root + '/' + run.directory.path,
                              run.node.hostName,
                              [&](const std::string& program) { programs.push_back(program); }};
    words = windowsCommand(run.commandLine, windows, files);
  }
  for (const std::string& program : programs) {
    noticeOfPool(site, notices::linuxProgramOnWindows,
                 fmt::format("A Windows node was given this machine's `{}`.", program));
  }
  return words;
}

}  // namespace

std::vector<std::string> splitCommandLine(std::string_view commandLine) {
  auto [words, unfinished] = splitWords(commandLine, posixWords);
  if (unfinished == '\\') {
    throw LaunchError("The command line ends in a backslash that escapes nothing.");
  }
  if (unfinished != 0) {
    throw LaunchError(fmt::format("The command line has a {} that is never closed.", unfinished));
  }
  if (words.empty() || words.front().empty()) {
    throw LaunchError("The command line names no program.");
  }
  return std::move(words);
}

CommandWords commandWords(const RunSite& site, const std::string& root,
                          const Environment& variables, const FileView* files) {
  const scheduler::StartProcess& run = site.run;
  if (run.commandLine.find('\0') != std::string::npos) {
    throw LaunchError("The command line holds a NUL character.");
  }
  if (run.os == scheduler::OperatingSystem::windows) {
    return wordsOnWindows(site, root, variables, files);
  }
  auto shimmed = site.settings.cmdShim ? shimCmd(run.commandLine, variables) : std::nullopt;
  if (!shimmed) return splitCommandLine(run.commandLine);
  noticeOfPool(site, notices::cmdShimUsed,
               "A Linux node ran `cmd /c` by `sh -c`. Azure would fail the task with "
               "CommandProgramNotFound.");
  return std::move(*shimmed);
}

}  // namespace batchite::emulator
