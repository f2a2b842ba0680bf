#include "emulator/nodes/commands/command_line.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emulator/platform/launch_error.hpp"

namespace batchite::emulator {
namespace {

char takeLetter(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  return letter;
}

/// Moves what is quoted from `rest` to `word`, and drops the closing quote.
void takeQuoted(char quote, std::string_view& rest, std::string& word) {
  while (!rest.empty()) {
    const char letter = takeLetter(rest);
    if (letter == quote) return;
    const bool escapes =
        quote == '"' && letter == '\\' && (rest.starts_with('"') || rest.starts_with('\\'));
    word += escapes ? takeLetter(rest) : letter;
  }
  throw LaunchError(fmt::format("The command line has a {} that is never closed.", quote));
}

std::string fromFolder(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + '/' + path;
}

}  // namespace

std::vector<std::string> splitCommandLine(std::string_view commandLine) {
  std::vector<std::string> words;
  bool inWord = false;
  for (std::string_view rest = commandLine; !rest.empty();) {
    const char letter = takeLetter(rest);
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true)) words.emplace_back();
    if (letter == '"' || letter == '\'') {
      takeQuoted(letter, rest, words.back());
    } else if (letter == '\\' && rest.empty()) {
      throw LaunchError("The command line ends in a backslash that escapes nothing.");
    } else {
      words.back() += letter == '\\' ? takeLetter(rest) : letter;
    }
  }
  if (words.empty() || words.front().empty()) {
    throw LaunchError("The command line names no program.");
  }
  return words;
}

std::string findProgram(const std::string& name, const Environment& variables,
                        const std::string& workingDirectory) {
  if (name.find('/') != std::string::npos) {
    const bool missing = ::access(fromFolder(workingDirectory, name).c_str(), F_OK) != 0 &&
                         (errno == ENOENT || errno == ENOTDIR);
    if (!missing) return name;
    throw LaunchError(fmt::format("The program {} does not exist.", name),
                      scheduler::LaunchFault::programNotFound);
  }

  const auto path = variables.find("PATH");
  const std::string_view folders =
      path != variables.end() ? path->second : std::string_view("/usr/bin:/bin");
  std::string notExecutable;
  for (std::size_t start = 0, end = 0; start <= folders.size(); start = end + 1) {
    end = std::min(folders.find(':', start), folders.size());
    const std::string folder(folders.substr(start, end - start));
    std::string file = fromFolder(workingDirectory, folder).append("/").append(name);
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (::access(file.c_str(), X_OK) == 0) return file;
    if (notExecutable.empty()) notExecutable = std::move(file);
  }
  // Trying to run it gives the right fault.
  if (!notExecutable.empty()) return notExecutable;
  throw LaunchError(fmt::format("The program {} is not on the task's PATH.", name),
                    scheduler::LaunchFault::programNotFound);
}

}  // namespace batchite::emulator
