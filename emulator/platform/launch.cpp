#include "emulator/platform/launch.hpp"

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace batchite::emulator {
namespace {

std::string fromFolder(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + '/' + path;
}

}  // namespace

std::string findProgram(const std::string& name, const Environment& variables,
                        const std::string& workingDirectory, const FileView& files) {
  if (name.find('/') != std::string::npos) {
    const bool missing =
        !files.modeOf(fromFolder(workingDirectory, name)) && (errno == ENOENT || errno == ENOTDIR);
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
    const unsigned mode = files.modeOf(file).value_or(0);
    if (!S_ISREG(mode)) continue;
    if ((mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0) return file;
    if (notExecutable.empty()) notExecutable = std::move(file);
  }
  // The file is not executable. Trying to run it will give the right error.
  if (!notExecutable.empty()) return notExecutable;
  throw LaunchError(fmt::format("The program {} is not on the task's PATH.", name),
                    scheduler::LaunchFault::programNotFound);
}

}  // namespace batchite::emulator
