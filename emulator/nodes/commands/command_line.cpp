#include "emulator/nodes/commands/command_line.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/words.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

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

}  // namespace batchite::emulator
