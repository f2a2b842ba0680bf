#include "hpc/node/shell.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "hpc/node/allocation.hpp"

namespace batchite::hpc {
namespace {

constexpr std::string_view startFileName = "slurm-bash-env";

constexpr std::string_view restorePath = R"sh(case ":$PATH:" in
  *":${BATCHITE_JOB_COMMANDS-}:"*) ;;
  *) PATH=${BATCHITE_JOB_COMMANDS:+$BATCHITE_JOB_COMMANDS:}$PATH ;;
esac
)sh";

constexpr std::string_view readUsersStartFile =
    R"sh(if [ -r "${BATCHITE_JOB_BASH_ENV-}" ]; then . "$BATCHITE_JOB_BASH_ENV"; fi
)sh";

/// Bash calls it in the process that was to be the command, so `$!` is still that of `srun`.
constexpr const char* notFoundHandler = R"sh(() {
  if [ -n "${BATCHITE_JOB_COMMANDS-}" ] && [ -L "$BATCHITE_JOB_COMMANDS/$1" ]; then
    exec "$BATCHITE_JOB_COMMANDS/$1" "${@:2}"
  fi
  echo "${BASH_SOURCE[1]:-$0}: line ${BASH_LINENO[0]}: $1: command not found" >&2
  return 127
})sh";

bool asksForLogin(std::string_view option) {
  return option == "--login" || (option.starts_with('-') && !option.starts_with("--") &&
                                 option.find('l') != std::string_view::npos);
}

}  // namespace

void offerCommands(Variables& variables, const std::filesystem::path& commands) {
  // A job that another job submitted inherits its folder on `PATH`. Remove that, or a chain of jobs
  // would pile them up.
  const std::string former = std::exchange(variables["BATCHITE_JOB_COMMANDS"], commands.string());
  std::string& path = variables["PATH"];
  if (const std::size_t at = path.find(former + ':'); !former.empty() && at != std::string::npos)
    path.erase(at, former.size() + 1);
  path.insert(0, commands.string() + ':');

  // Bash reads this file after its profiles.
  const std::filesystem::path startFile = commands.parent_path() / startFileName;
  writeTaskFile(startFile, fmt::format("{}{}", readUsersStartFile, restorePath));
  std::string& usersFile = variables["BASH_ENV"];
  if (!usersFile.empty() && !usersFile.ends_with(startFileName))
    variables["BATCHITE_JOB_BASH_ENV"] = usersFile;
  usersFile = startFile;

  // This is for a script that sets `PATH` or reads `/etc/profile` itself.
  variables.emplace("BASH_FUNC_command_not_found_handle%%", notFoundHandler);
}

Words scriptCommand(std::string_view script, const std::string& path) {
  // The first line, as the kernel would read it.
  std::string_view line = trimmed(takePart(script, "\n").substr(2));
  Words words{std::string(takePart(line, blanks))};
  if (!line.empty()) words.emplace_back(trimmed(line));
  // These shells read no file after their profiles, so a login shell's `PATH` is restored with
  // `-c`.
  const bool needsHelp =
      isOneOf(std::filesystem::path(words.front()).filename().string(), "sh dash ash ksh mksh zsh");
  if (needsHelp && asksForLogin(words.back()))
    words.insert(words.end(), {"-c", fmt::format(R"({}. "$0")", restorePath)});
  words.push_back(path);
  return words;
}

}  // namespace batchite::hpc
