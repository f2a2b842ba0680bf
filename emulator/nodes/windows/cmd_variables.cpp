#include "emulator/nodes/windows/cmd_variables.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <random>

#include <fmt/chrono.h>
#include <fmt/core.h>

#include "base/text.hpp"
#include "emulator/nodes/windows/refusal.hpp"

namespace batchite::emulator {
namespace {

constexpr std::size_t longestCmdLine = 8191;

/// Every Windows sets these. They are refused, since leaving them unexpanded would hide the
/// difference.
constexpr auto systemVariables = std::to_array<std::string_view>({"allusersprofile",
                                                                  "appdata",
                                                                  "cmdcmdline",
                                                                  "commonprogramfiles",
                                                                  "comspec",
                                                                  "homedrive",
                                                                  "homepath",
                                                                  "localappdata",
                                                                  "number_of_processors",
                                                                  "pathext",
                                                                  "processor_architecture",
                                                                  "processor_identifier",
                                                                  "programdata",
                                                                  "programfiles",
                                                                  "programfiles(x86)",
                                                                  "psmodulepath",
                                                                  "public",
                                                                  "systemdrive",
                                                                  "systemroot",
                                                                  "userdomain",
                                                                  "windir"});

std::optional<std::string> givenVariable(std::string_view name, const Environment& variables) {
  auto found = variables.find(name);
  if (found == variables.end()) {
    found = std::ranges::find_if(variables,
                                 [&](const auto& other) { return equalNoCase(other.first, name); });
  }
  return found != variables.end() ? std::optional(found->second) : std::nullopt;
}

std::string dateOrTime(bool isDate) {
  using std::chrono::system_clock;
  const auto now = system_clock::now();
  const std::tm parts = fmt::gmtime(system_clock::to_time_t(now));
  if (isDate) return fmt::format("{:%a %m/%d/%Y}", parts);
  return fmt::format("{:2}:{:%M:%S}.{:02}", parts.tm_hour, parts,
                     now.time_since_epoch() / std::chrono::milliseconds(10) % 100);
}

/// Those that cmd and Windows supply. `name` is in lower case.
std::optional<std::string> suppliedVariable(const std::string& name, const WindowsSite& site) {
  if (name == "cd" || name == "temp" || name == "tmp" || name == "userprofile")
    return site.taskDirectory + "/wd";
  if (name == "errorlevel") return "0";
  if (name == "os") return "Windows_NT";
  if (name == "computername") return site.hostName;
  if (name == "username") return givenVariable("AZ_BATCH_TASK_USER", site.variables);
  if (name == "random") return std::to_string(std::random_device()() % 32768);
  if (name == "date" || name == "time") return dateOrTime(name == "date");
  if (std::ranges::find(systemVariables, name) != systemVariables.end())
    notEmulated(fmt::format("The variable %{}%", name));
  return std::nullopt;
}

std::optional<std::string> cmdVariable(std::string_view name, const WindowsSite& site) {
  auto value = givenVariable(name, site.variables);
  if (!value) value = suppliedVariable(lower(name), site);
  const std::size_t colon = name.find(':');
  if (!value && colon != std::string_view::npos && cmdVariable(name.substr(0, colon), site))
    notEmulated(fmt::format("Editing a variable, as %{}% does,", name));
  return value;
}

void requireOneLine(std::string_view text) {
  const auto isControl = [](char letter) {
    return static_cast<unsigned char>(letter) < ' ' && letter != '\t';
  };
  if (std::ranges::any_of(text, isControl))
    notEmulated("A line break or control character, in cmd's line or a variable that it names,");
}

}  // namespace

std::string expandPercents(std::string_view line, const WindowsSite& site) {
  requireOneLine(line);
  std::string expanded;
  while (!line.empty()) {
    const std::size_t end = line.front() == '%' ? line.find('%', 1) : std::string_view::npos;
    const auto value =
        end != std::string_view::npos ? cmdVariable(line.substr(1, end - 1), site) : std::nullopt;
    if (value) requireOneLine(*value);
    expanded += value ? site.paths.marked(*value) : line.substr(0, 1);
    line.remove_prefix(value ? end + 1 : 1);
    if (expanded.size() > longestCmdLine)
      throw LaunchError("The line, with its variables, is over cmd's limit of 8,191 characters.");
  }
  return expanded;
}

}  // namespace batchite::emulator
