#include "emulator/nodes/windows/cmd_arguments.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/words.hpp"
#include "emulator/nodes/windows/cmd_syntax.hpp"
#include "emulator/nodes/windows/refusal.hpp"

namespace batchite::emulator {
namespace {

/// Tells a Linux path, which a variable may hold, from a switch: a path's names are longer.
bool isLinuxPath(std::string_view word) {
  if (!word.starts_with('/')) return false;
  while (!word.empty()) {
    const std::string_view name = takePart(word, "/");
    if (name.size() > 2 && name.find_first_of(":-") != 1) return true;
  }
  return false;
}

std::string localFile(std::string_view path, const WindowsPaths& paths) {
  if (path.empty()) notEmulated("An empty path");
  for (const char* device : {"nul", "con", "prn", "aux"}) {
    if (equalNoCase(path.substr(path.find_last_of("\\/") + 1), device))
      notEmulated(fmt::format("This use of the device {}", paths.unmarked(path)));
  }
  if (isLinuxDevice(path)) notEmulated(fmt::format("Linux's device {}", paths.unmarked(path)));
  return paths.local(path);
}

std::size_t firstWildcard(std::string_view path) {
  return path.find_first_of("*?");
}

}  // namespace

CmdArguments::CmdArguments(std::string_view command, std::string_view text,
                           std::initializer_list<std::string_view> known)
    : command_(command) {
  const WordDialect dialect{.separators = cmdSeparators, .quotes = "\"", .keepsQuotes = true};
  for (std::string& word : splitWords(text, dialect).words) {
    // A slash starts a switch, even within a word.
    const bool isText = word.find('"') != std::string::npos || isLinuxPath(word);
    std::string_view rest = word;
    std::string operand(isText ? std::exchange(rest, {}) : takePart(rest, "/"));
    if (!operand.empty()) std::erase(operands_.emplace_back(std::move(operand)), '"');
    while (!rest.empty()) {
      const std::string& name = switches_.emplace_back(lower(takePart(rest, "/")));
      if (std::ranges::find(known, name) == known.end())
        notEmulated(fmt::format("The switch /{} of `{}`", name, command));
    }
  }
}

bool CmdArguments::has(std::string_view name) const {
  return std::ranges::find(switches_, name) != switches_.end();
}

const std::vector<std::string>& CmdArguments::operands(std::size_t least, std::size_t most) const {
  if (operands_.size() < least || operands_.size() > most)
    notEmulated(fmt::format("`{}` with {} arguments", command_, operands_.size()));
  return operands_;
}

std::string shellPath(std::string_view path, const WindowsPaths& paths) {
  if (firstWildcard(path) != std::string_view::npos)
    notEmulated(fmt::format("The wildcard in {}", paths.unmarked(path)));
  return quotedForShell(localFile(path, paths));
}

bool isLinuxDevice(std::string_view path) {
  constexpr std::string_view folder = "/dev/";
  return path.starts_with(folder) && path.find('/', folder.size()) == std::string_view::npos;
}

std::string shellPathOrNul(std::string_view path, const WindowsPaths& paths) {
  return isNul(path) ? "/dev/null" : shellPath(path, paths);
}

std::string shellPathAndPattern(std::string_view path, const WindowsPaths& paths) {
  const std::size_t wildcard = firstWildcard(path);
  if (wildcard == std::string_view::npos ||
      path.find_first_of("\\/", wildcard) != std::string_view::npos) {
    return shellPath(path, paths) + " ''";
  }
  const std::string local = localFile(path, paths);
  return fmt::format("{} {}", quotedForShell(local),
                     quotedForShell(asExpression(local.substr(local.rfind('/') + 1), true)));
}

bool isNul(std::string_view path) {
  return equalNoCase(path, "nul") || equalNoCase(path, "nul:");
}

std::string asExpression(std::string_view text, bool wildcards) {
  if (wildcards && text == "*.*") return ".*";
  // It matches a name that has no dot, too.
  if (wildcards && text.ends_with(".*"))
    return asExpression(text.substr(0, text.size() - 2), true) + R"((\..*)?)";
  std::string expression;
  for (const char letter : text) {
    if (wildcards && (letter == '*' || letter == '?')) {
      expression += letter == '*' ? ".*" : ".";
      continue;
    }
    if (std::string_view(R"(\.[()*+?{|^$)").find(letter) != std::string_view::npos)
      expression += '\\';
    expression += letter;
  }
  return expression;
}

}  // namespace batchite::emulator
