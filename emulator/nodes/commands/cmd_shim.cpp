#include "emulator/nodes/commands/cmd_shim.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/words.hpp"

namespace batchite::emulator {
namespace {

constexpr std::string_view cmdBlanks = " \t\r\n";

void skipBlanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(cmdBlanks), text.size()));
}

/// Takes `word`, in any case, off the front of `text`, if a blank, a quote or the end follows it.
bool takeWord(std::string_view& text, std::string_view word) {
  skipBlanks(text);
  if (!startsWithNoCase(text, word)) return false;
  const std::string_view rest = text.substr(word.size());
  if (!rest.empty() && rest.find_first_of(" \t\r\n\"") != 0) return false;
  text = rest;
  return true;
}

/// As cmd does, drops an opening double quote and the last one. One pair of single quotes goes too.
std::string unquote(std::string_view text) {
  std::string script(text.substr(0, text.find_last_not_of(cmdBlanks) + 1));
  const bool doubled = script.starts_with('"') && script.rfind('"') != 0;
  const bool single = script.starts_with('\'') && script.find('\'', 1) == script.size() - 1;
  if (doubled || single) script.erase(script.rfind(script.front()), 1).erase(0, 1);
  return script;
}

/// The variable that a `%NAME%` at the front of `text` names. Windows ignores case here.
const Environment::value_type* percentVariable(std::string_view text,
                                               const Environment& variables) {
  const std::size_t end = text.starts_with('%') ? text.find('%', 1) : std::string_view::npos;
  if (end == std::string_view::npos) return nullptr;
  const std::string_view name = text.substr(1, end - 1);
  auto found = variables.find(name);
  if (found == variables.end()) {
    found = std::ranges::find_if(variables,
                                 [&](const auto& other) { return equalNoCase(other.first, name); });
  }
  return found != variables.end() ? &*found : nullptr;
}

/// A script in which each `%NAME%` has become a shell variable. The values reach the shell as
/// arguments, so it never reads them as syntax.
class ShellScript {
 public:
  ShellScript(std::string_view rest, const Environment& variables) {
    while (!rest.empty()) {
      if (const auto* variable = percentVariable(rest, variables)) {
        addReference(variable->second);
        rest.remove_prefix(variable->first.size() + 2);
        continue;
      }
      const char letter = rest.front();
      rest.remove_prefix(1);
      const bool special =
          quoting_.quote() != '\'' && !quoting_.escapesNext() && (letter == '\\' || letter == '$');
      // Escape a backslash or `$` here, or the shell would read it together with the reference that
      // follows.
      if (special && percentVariable(rest, variables) != nullptr) addLetter('\\');
      addLetter(letter);
    }
  }

  [[nodiscard]] std::vector<std::string> words() const {
    std::string script;
    for (std::size_t number = 1; number <= values_.size(); ++number) {
      script += fmt::format("_cmd{}=$1; shift; ", number);
    }
    std::vector<std::string> words{"/bin/sh", "-c", "--", script + text_, "sh"};
    for (const std::string* value : values_) words.push_back(*value);
    return words;
  }

 private:
  void addLetter(char letter) {
    text_ += letter;
    quoting_.read(letter);
  }

  void addReference(const std::string& value) {
    const auto index = std::ranges::find(values_, &value) - values_.begin();
    if (std::cmp_equal(index, values_.size())) values_.push_back(&value);
    const std::string variable = fmt::format("${{_cmd{}}}", index + 1);
    if (quoting_.quote() == '"') {
      text_ += variable;
    } else {
      text_ += fmt::format("{0}\"{1}\"{0}", quoting_.quote() == 0 ? "" : "'", variable);
    }
  }

  std::string text_;
  std::vector<const std::string*> values_;
  Quoting quoting_{posixWords};
};

}  // namespace

std::optional<std::vector<std::string>> shimCmd(std::string_view commandLine,
                                                const Environment& variables) {
  const bool isCmd = takeWord(commandLine, "cmd") || takeWord(commandLine, "cmd.exe");
  if (!isCmd || !takeWord(commandLine, "/c")) return std::nullopt;
  skipBlanks(commandLine);
  return ShellScript(unquote(commandLine), variables).words();
}

}  // namespace batchite::emulator
