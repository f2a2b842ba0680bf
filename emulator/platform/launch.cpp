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
