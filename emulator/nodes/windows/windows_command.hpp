#pragma once

#include <string>
#include <string_view>

#include "emulator/nodes/windows/cmd_variables.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// Whether the line's program is cmd.
bool startsWithCmd(std::string_view commandLine);

/// Translates a Windows node's command line into the words to execute here. A line for cmd is
/// translated whole into one for `/bin/sh`, so nothing runs if any of it is refused. Without
/// `files`, the program is not looked for. Throws `LaunchError`.
CommandWords windowsCommand(std::string_view commandLine, const WindowsSite& site,
                            const FileView* files);

/// The exit code that those words meant, if they ran in that directory and exited with `code`.
int windowsExitCode(int code, const std::string& taskDirectory);

}  // namespace batchite::emulator
