#include "emulator/nodes/windows/programs.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/words.hpp"
#include "emulator/nodes/windows/cmd_arguments.hpp"
#include "emulator/nodes/windows/refusal.hpp"

namespace batchite::emulator {
namespace {

using ToolWords = std::span<const std::string>;

/// Linux's programs of these names do something else.
constexpr auto falseFriends = std::to_array<std::string_view>(
    {"arp", "at", "convert", "expand", "fc", "find", "format", "label", "net", "netstat", "print",
     "replace", "route", "sc", "shutdown", "sort", "tree", "where"});
constexpr auto windowsScripts =
    std::to_array<std::string_view>({".bat", ".cmd", ".ps1", ".vbs", ".msi"});

/// Without its `/` or `-`, in lower case; or empty if the word is no switch.
std::string switchIn(const std::string& word) {
  return word.starts_with('/') || word.starts_with('-') ? lower(word.substr(1)) : "";
}

std::string translateTimeout(ToolWords words) {
  std::optional<int> seconds;
  for (const std::string& word : words) {
    if (switchIn(word) == "t" || switchIn(word) == "nobreak") continue;
    const auto number = word == "-1" ? std::numeric_limits<int>::max() : parseCount(word, 99'999);
    if (seconds || !number) notEmulated(fmt::format("The argument {} of `timeout`", word));
    seconds = number;
  }
  if (!seconds) notEmulated("`timeout` without a time");
  return fmt::format(
      "__say '' 'Waiting for {0} seconds, press a key to continue ...'; __tool sleep {0}",
      *seconds);
}

/// It is the usual way to wait: a second passes between pings. None is sent.
std::string translatePing(ToolWords words) {
  int count = 4;
  bool hasHost = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const auto value = at + 1 < words.size() ? parseCount(words[at + 1]) : std::nullopt;
    if ((switchIn(word) == "n" || switchIn(word) == "w") && value > 0) {
      if (switchIn(word) == "n") count = *value;
      ++at;
    } else if (equalNoCase(word, "localhost") || word == "127.0.0.1" || word == "::1") {
      hasHost = true;
    } else {
      notEmulated(fmt::format("`ping` with {}, which is no wait on this machine's address,", word));
    }
  }
  if (!hasHost) notEmulated("`ping` without a host");
  return fmt::format("__tool sleep {}", count - 1);
}

/// `filter` reads the one file, or else its input.
std::string readingFile(const std::string& filter, ToolWords files, const WindowsPaths& paths) {
  if (files.empty()) return filter;
  if (files.size() > 1 || switchIn(files.front()).size() == 1)
    notEmulated("A filter with several files, or with that switch,");
  return fmt::format(R"(__readable {} && {} <"$__path")", shellPath(files.front(), paths), filter);
}

std::string translateFindstr(ToolWords words, const WindowsPaths& paths) {
  std::string flags;
  std::vector<std::string> sought;
  bool isLiteral = false;
  for (; !words.empty() && words.front().starts_with('/'); words = words.subspan(1)) {
    const std::string name = switchIn(words.front());
    if (name.starts_with("c:")) sought.push_back(words.front().substr(3));
    if (name == "i" || name == "v") flags += name;
    if (name == "l" || name.starts_with("c:")) {
      isLiteral = true;
    } else if (name != "i" && name != "v") {
      notEmulated(fmt::format("The switch /{} of `findstr`", name));
    }
  }
  if (sought.empty() && !words.empty()) {
    sought = splitWords(words.front(), {.quotes = ""}).words;
    words = words.subspan(1);
  }
  if (sought.empty()) notEmulated("`findstr` with nothing to find");
  std::string filter = fmt::format("__tool grep -a{}{}", flags, isLiteral ? "F" : "");
  for (const std::string& text : sought) {
    if (text.find_first_of(isLiteral ? "\\" : "\\[$") != std::string::npos)
      notEmulated(fmt::format("The pattern {} of `findstr`", paths.unmarked(text)));
    filter += " -e " + quotedForShell(paths.unmarked(text));
  }
  return readingFile(filter, words, paths);
}

/// Translates one argument for the shell. If it is a path only when a folder exists at run time, it
/// is added to `unsure`.
std::string programArgument(std::string_view word, const WindowsPaths& paths, std::string& unsure) {
  // As in `--out=results\a.txt`.
  const std::size_t sign = word.find('=');
  const bool hasKey = sign != std::string_view::npos && isSpeltWith(word.substr(0, sign), "-_./");
  const std::string key = hasKey ? quotedForShell(word.substr(0, sign + 1)) : "";
  const std::string_view value = hasKey ? word.substr(sign + 1) : word;
  if (startsWithPlace(value) && value.find(';') == std::string_view::npos)
    return fmt::format(R"sh({}"$(__located {})")sh", key, quotedForShell(paths.local(value)));

  const std::string text = paths.localWithin(value);
  const std::size_t end = text.find('\\');
  if (end == 0 || end == std::string::npos || text.find_first_of(":\n") != std::string::npos)
    return key + quotedForShell(text);
  unsure += ' ' + quotedForShell(text);
  return fmt::format(R"sh({}"$(__argument {} {} {})")sh", key, quotedForShell(text),
                     quotedForShell(paths.local(text)),
                     quotedForShell(paths.local(text.substr(0, end))));
}

std::string withoutExe(std::string name) {
  if (lower(name).ends_with(".exe")) name.resize(name.size() - 4);
  return name;
}

}  // namespace

std::string programName(std::string_view program) {
  return withoutExe(lower(program.substr(program.find_last_of("\\/") + 1)));
}

std::optional<std::string> translateTool(const std::vector<std::string>& words,
                                         const WindowsPaths& paths) {
  const std::string program = lower(words.front());
  if (std::ranges::any_of(windowsScripts, [&](auto ending) { return program.ends_with(ending); }))
    notEmulated(fmt::format("Running {}", paths.unmarked(words.front())));
  const std::string name = programName(program);
  if (withoutExe(program) != name && !program.starts_with(R"(c:\windows\system32\)"))
    return std::nullopt;

  const ToolWords arguments = ToolWords(words).subspan(1);
  if (name == "timeout") return translateTimeout(arguments);
  if (name == "ping") return translatePing(arguments);
  if (name == "more") return readingFile("__tool cat", arguments, paths);
  if (name == "findstr") return translateFindstr(arguments, paths);
  if (std::ranges::find(falseFriends, name) != falseFriends.end())
    notEmulated(fmt::format("Windows' `{}`", name));
  return std::nullopt;
}

std::string translateProgram(const std::vector<std::string>& words, const WindowsPaths& paths) {
  const std::string& given = words.front();
  const bool isPath = mayBePath(given) || given.find('/') != std::string::npos;
  const std::string program = isPath ? paths.local(given) : given;
  std::string call =
      fmt::format("__run {} {}", quotedForShell(program),
                  quotedForShell(isPath ? withoutExe(program) : programName(program)));
  std::string unsure;
  for (const std::string& word : ToolWords(words).subspan(1))
    call += ' ' + programArgument(word, paths, unsure);
  return unsure.empty() ? call : fmt::format("{}; __unless_made{}", call, unsure);
}

bool mayBePath(std::string_view word) {
  return startsWithPlace(word) || word.find('\\') != std::string_view::npos;
}

}  // namespace batchite::emulator
