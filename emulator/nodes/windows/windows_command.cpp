#include "emulator/nodes/windows/windows_command.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/io/descriptor.hpp"
#include "base/words.hpp"
#include "emulator/nodes/windows/cmd_arguments.hpp"
#include "emulator/nodes/windows/cmd_commands.hpp"
#include "emulator/nodes/windows/cmd_runtime.hpp"
#include "emulator/nodes/windows/cmd_syntax.hpp"
#include "emulator/nodes/windows/programs.hpp"
#include "emulator/nodes/windows/refusal.hpp"

namespace batchite::emulator {
namespace {

/// Every Windows has these programs, so a task that uses one is told that it is not emulated.
constexpr auto systemPrograms = std::to_array<std::string_view>(
    {"attrib", "certutil", "cmdkey", "cscript", "dism", "icacls", "ipconfig", "msiexec", "netsh",
     "powershell", "reg", "robocopy", "schtasks", "setx", "systeminfo", "taskkill", "tasklist",
     "wmic", "xcopy"});

/// What follows the program, if that is cmd.
std::optional<std::string_view> afterCmd(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r\n"), line.size()));
  const std::size_t quotes = line.starts_with('"') ? 1 : 0;
  const std::string_view program =
      line.substr(quotes, line.find_first_of(quotes > 0 ? "\"" : " \t/\"", quotes) - quotes);
  if (programName(program) != "cmd" || program.find('/') != std::string_view::npos)
    return std::nullopt;
  return line.substr(std::min(program.size() + 2 * quotes, line.size()));
}

/// cmd drops an opening quote and the last one, unless they are only around a program's path.
std::string withoutOuterQuotes(std::string line, bool always) {
  if (!line.starts_with('"')) return line;
  const std::size_t last = line.rfind('"');
  const std::string_view inner = std::string_view(line).substr(1, last - 1);
  const bool isProgram = last > 0 && inner.find_first_of("\"&<>()@^|") == std::string_view::npos &&
                         inner.find('\\') < inner.find(' ') && lower(inner).ends_with(".exe") &&
                         inner.find(".exe ") == std::string_view::npos;
  if (isProgram && !always) return line;
  if (last > 0) line.erase(last, 1);
  return line.erase(0, 1);
}

/// The line that cmd's arguments tell it to run.
std::string lineAfterSwitches(std::string_view arguments) {
  bool dropsQuotes = false;
  for (;;) {
    arguments.remove_prefix(std::min(arguments.find_first_not_of(" \t"), arguments.size()));
    if (startsWithNoCase(arguments, "/c")) break;
    const std::string name = lower(arguments.substr(0, arguments.find_first_of(" \t/", 1)));
    if (name != "/s" && name != "/d" && name != "/q" && name != "/e:on" && name != "/v:off")
      notEmulated(name.starts_with('/') ? "cmd's switch " + name : "cmd without /c");
    dropsQuotes = dropsQuotes || name == "/s";
    arguments.remove_prefix(name.size());
  }
  arguments.remove_prefix(std::min(arguments.find_first_not_of(" \t", 2), arguments.size()));
  return withoutOuterQuotes(std::string(arguments), dropsQuotes);
}

/// Refuses text that a nested cmd would expand again. Each side of a pipe runs in such a cmd.
void requireNothingToReread(const CmdCommand& command) {
  if (command.hadCarets || std::ranges::count(command.text, '%') > 1)
    notEmulated("A ^ or an unknown %NAME%, in a pipe or a further cmd,");
}

std::string translateCmd(const CmdCommand& command, CmdState& state);

std::string translateInOwnShell(const CmdCommand& command, CmdState state) {
  constexpr int mostShells = 16;
  if (++state.shells > mostShells) notEmulated("Nesting pipes and cmds more than 16 deep");
  return fmt::format("( __level=0; {} )", translateCmd(command, state));
}

std::string translateSimple(const CmdCommand& command, CmdState& state) {
  if (trimmed(command.text).empty()) return ":";
  if (auto builtIn = translateBuiltIn(command.text, state)) return *builtIn;
  if (const auto arguments = afterCmd(command.text)) {
    requireNothingToReread({.text = command.text});
    return translateInOwnShell(parseCmd(lineAfterSwitches(*arguments)), state) + "; __note";
  }
  const std::vector<std::string> words = splitWindowsWords(command.text);
  // The node's own folders start with a mark, so a leading slash is a path that Windows lacks.
  if (words.front().starts_with('/')) return "__no_path; __note";
  const auto tool = translateTool(words, state.site.paths);
  if (tool) return *tool + "; __note";
  state.site.onProgram(programName(state.site.paths.unmarked(words.front())));
  return translateProgram(words, state.site.paths) + "; __note";
}

void checkPiped(const CmdCommand& command) {
  if (isCmdBuiltIn(command.text)) requireNothingToReread(command);
  for (const CmdCommand& part : command.parts) checkPiped(part);
}

std::string translateParts(const CmdCommand& command, CmdState& state) {
  using Kind = CmdCommand::Kind;
  std::vector<std::string> parts;
  parts.reserve(command.parts.size());
  if (command.kind == Kind::pipe) checkPiped(command);
  for (const CmdCommand& part : command.parts) {
    parts.push_back(command.kind == Kind::pipe ? translateInOwnShell(part, state)
                                               : translateCmd(part, state));
  }
  switch (command.kind) {
    case Kind::simple: return translateSimple(command, state);
    case Kind::sequence: return fmt::format("{}", fmt::join(parts, "; "));
    case Kind::orElse: return fmt::format("{}", fmt::join(parts, " || "));
    case Kind::andThen: return fmt::format("{}", fmt::join(parts, " && "));
    case Kind::pipe: return fmt::format("{}; __note", fmt::join(parts, " | "));
    case Kind::ifExists: break;
  }
  return fmt::format("if __exists {}; then {}; else {}; fi",
                     shellPathAndPattern(command.text, state.site.paths), parts.at(0), parts.at(1));
}

std::string translateCmd(const CmdCommand& command, CmdState& state) {
  std::string checks;
  std::string redirections;
  for (std::size_t number = 0; const auto& [handle, sign, target] : command.redirections) {
    if (sign.ends_with('&')) {
      redirections += fmt::format(" {}{}{}", handle, sign, target);
      continue;
    }
    if (isLinuxDevice(target)) {
      checks += "__no_path && ";
      continue;
    }
    checks +=
        fmt::format("{} {} && __file{}=$__path && ", sign == "<" ? "__readable" : "__writable",
                    shellPathOrNul(target, state.site.paths), ++number);
    redirections += fmt::format(R"( {}{}"$__file{}")", handle, sign, number);
  }
  const std::string block =
      fmt::format("{{ {}; }}{}", translateParts(command, state), redirections);
  return checks.empty() ? block : fmt::format("{{ {}{}; }}", checks, block);
}

CommandWords withCmdRuntime(const std::string& line, const Environment& variables) {
  std::string oddVariables;
  for (const auto& [name, value] : variables) {
    if (!isShellName(name)) oddVariables += ' ' + quotedForShell(fmt::format("{}={}", name, value));
  }
  return {"/bin/sh", "-c",
          fmt::format("{}__is_not_emulated={}\n__env() {{ __tool env --{} \"$@\" 9>&-; }}\n{}",
                      cmdRuntime, quotedForShell(isNotEmulated), oddVariables, line),
          "cmd"};
}

CommandWords cmdCommand(std::string_view arguments, const WindowsSite& site) {
  CmdState state{site};
  for (const auto& [name, value] : site.variables) state.names.insert(name);
  arguments = arguments.substr(0, arguments.find_last_not_of("\r\n") + 1);
  const CmdCommand line = parseCmd(expandPercents(lineAfterSwitches(arguments), site));
  return withCmdRuntime(translateCmd(line, state), site.variables);
}

/// Windows adds `.exe` to a name, and Linux's programs have none.
std::string findWindowsProgram(const std::string& given, const WindowsSite& site,
                               const FileView& files) {
  std::string program = mayBePath(given) ? site.paths.local(given) : given;
  const std::string name = programName(program);
  const std::string folder = program.substr(0, program.rfind('/') + 1);
  for (const std::string& candidate : {program, program + ".exe", folder + name}) {
    try {
      return findProgram(candidate, site.variables, site.taskDirectory + "/wd", files);
    } catch (const LaunchError&) {  // NOLINT(bugprone-empty-catch): the next may be there.
    }
  }
  if (std::ranges::find(systemPrograms, name) != systemPrograms.end())
    notEmulated(fmt::format("Windows' `{}`", name));
  return program;
}

bool isWindowsBinary(const std::string& program, const WindowsSite& site, const FileView& files) {
  const std::string path =
      program.starts_with('/') ? program : fmt::format("{}/wd/{}", site.taskDirectory, program);
  const Descriptor file = files.open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  std::array<char, 2> start{};
  return ::pread(file.get(), start.data(), start.size(), 0) > 0 && start == std::array{'M', 'Z'};
}

}  // namespace

bool startsWithCmd(std::string_view commandLine) {
  return afterCmd(commandLine).has_value();
}

CommandWords windowsCommand(std::string_view commandLine, const WindowsSite& site,
                            const FileView* files) {
  if (const auto arguments = afterCmd(commandLine)) return cmdCommand(*arguments, site);
  if (commandLine.find_first_of(std::string{rootMark, slashMark}) != std::string_view::npos)
    notEmulated("A control character");
  CommandWords words = splitWindowsWords(commandLine);
  if (words.empty() || words.front().empty())
    throw LaunchError("The command line names no program.");
  if (words.front().starts_with('/')) {
    throw LaunchError(fmt::format("A Windows node has no {}.", words.front()),
                      scheduler::LaunchFault::programNotFound);
  }
  if (isSpeltWith(words.front()) && isCmdBuiltIn(words.front())) {
    throw LaunchError(
        fmt::format("{} is part of cmd, and no program. Write `cmd /c` before it.", words.front()),
        scheduler::LaunchFault::programNotFound);
  }
  if (const auto tool = translateTool(words, site.paths))
    return withCmdRuntime(*tool, site.variables);
  site.onProgram(programName(words.front()));
  if (files != nullptr) {
    words.front() = findProgram(findWindowsProgram(words.front(), site, *files), site.variables,
                                site.taskDirectory + "/wd", *files);
    if (isWindowsBinary(words.front(), site, *files))
      notEmulated(fmt::format("{}, which is a program for Windows,", words.front()));
  }
  if (std::ranges::none_of(words, mayBePath)) return words;
  return withCmdRuntime(translateProgram(words, site.paths), site.variables);
}

int windowsExitCode(int code, const std::string& taskDirectory) {
  if (code != wideExitSign) return code;
  const std::string path = fmt::format("{}/{}", taskDirectory, wideExitFile);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  std::array<char, 16> digits{};
  if (::pread(file.get(), digits.data(), digits.size() - 1, 0) <= 0) return code;
  ::unlink(path.c_str());
  return parseNumber<int>(digits.data()).value_or(code);
}

}  // namespace batchite::emulator
