#include "hpc/syntax/arguments.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

constexpr std::size_t maxQuotedDirective = 200;

struct KnownOption {
  std::string_view name;
  char letter = 0;
  bool needsValue = false;
  bool takesValue = false;
};

class ArgumentReader {
 public:
  ArgumentReader(std::string_view table, OptionStyle style) : style_(style) {
    while (!table.empty()) {
      KnownOption option{.name = takePart(table, " ")};
      option.needsValue = option.name.ends_with('=');
      option.takesValue = option.needsValue || option.name.ends_with('?');
      if (option.takesValue) option.name.remove_suffix(1);
      if (option.name.size() == 1 || option.name.find(',') == 1) option.letter = option.name[0];
      if (option.name.find(',') == 1) option.name.remove_prefix(2);
      if (!option.name.empty()) known_.push_back(option);
    }
  }

  Arguments read(const Words& words, const std::string& origin) {
    origin_ = origin;
    next_ = words.begin();
    end_ = words.end();
    while (next_ != end_) {
      const std::string_view word = *next_++;
      if (word == "--") break;
      if (word.size() < 2 || word.front() != '-') {
        result_.operands.emplace_back(word);
        if (style_ != OptionStyle::anywhere) break;
      } else if (word.starts_with("--")) {
        readName(word.substr(2));
      } else if (style_ == OptionStyle::oneDash && named(word.substr(1)) != nullptr) {
        add(*named(word.substr(1)), std::nullopt);
      } else {
        readLetters(word.substr(1));
      }
    }
    result_.operands.insert(result_.operands.end(), next_, end_);
    return std::exchange(result_, {});
  }

 private:
  [[noreturn]] void refuse(const std::string& message) const {
    throw UsageError(message, exitBadOption, origin_);
  }

  const KnownOption* named(std::string_view name) const {
    const auto found = std::ranges::find(known_, name, &KnownOption::name);
    return found != known_.end() ? &*found : nullptr;
  }

  const KnownOption& abbreviated(std::string_view name, std::string_view word) const {
    if (const KnownOption* exact = named(name)) return *exact;
    std::vector<std::string_view> names;
    for (const KnownOption& option : known_) {
      if (!name.empty() && option.name.starts_with(name)) names.push_back(option.name);
    }
    if (names.empty()) refuse(fmt::format("unrecognized option '--{}'", word));
    if (names.size() > 1) {
      refuse(fmt::format("option '--{}' is ambiguous; possibilities: '--{}'", word,
                         fmt::join(names, "' '--")));
    }
    return *named(names.front());
  }

  void readName(std::string_view word) {
    std::string_view value = word;
    const std::string_view name = takePart(value, "=");
    const KnownOption& option = abbreviated(name, word);
    const bool attached = name.size() < word.size();
    if (attached && !option.takesValue) {
      refuse(fmt::format("option '--{}' doesn't allow an argument", option.name));
    }
    if (!attached && option.needsValue && next_ == end_) {
      refuse(fmt::format("option '--{}' requires an argument", option.name));
    }
    add(option, attached ? std::optional(value) : std::nullopt);
  }

  void readLetters(std::string_view letters) {
    while (!letters.empty()) {
      const auto option = std::ranges::find(known_, letters.front(), &KnownOption::letter);
      if (option == known_.end() || option->letter == 0) {
        refuse(fmt::format("invalid option -- '{}'", letters.front()));
      }
      letters.remove_prefix(1);
      const bool attached = option->takesValue && !letters.empty();
      add(*option, attached ? std::optional(std::exchange(letters, {})) : std::nullopt);
    }
  }

  void add(const KnownOption& option, std::optional<std::string_view> value) {
    if (!value && option.needsValue) {
      if (next_ == end_) {
        refuse(fmt::format("option requires an argument -- '{}'",
                           option.letter != 0 ? std::string_view(&option.letter, 1) : option.name));
      }
      value = *next_++;
    }
    result_.options.push_back({std::string(option.name), std::string(value.value_or("")), origin_});
  }

  std::vector<KnownOption> known_;
  OptionStyle style_;
  std::string origin_;
  Words::const_iterator next_;
  Words::const_iterator end_;
  Arguments result_;
};

/// Quotes and backslashes keep a word together, and `#` starts a comment. Nothing is expanded.
Words directiveWords(std::string_view line, const std::string& origin) {
  auto [words, open] = splitWords(
      line,
      {.separators = blanks, .backslash = WordDialect::Backslash::escapes, .hasComments = true});
  if (open == '"' || open == '\'')
    throw Refusal(fmt::format("Unmatched `{}` in [{}]", open, line), 1, origin);
  return std::move(words);
}

}  // namespace

std::string noEffect(const Option& option, std::string_view spelling) {
  const std::string line = option.origin.substr(0, option.origin.find(':'));
  return fmt::format("{}{}{} has no effect here", line, line.empty() ? "" : ": ", spelling);
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  for (const Option& option : std::views::reverse(options)) {
    if (option.name == name) return option.value;
  }
  return std::nullopt;
}

Arguments parseArguments(const Words& words, std::string_view table, OptionStyle style) {
  return ArgumentReader(table, style).read(words, "");
}

Options parseDirectives(std::string_view script, std::string_view marker, std::string_view table,
                        OptionStyle style, Words& warnings) {
  ArgumentReader reader(table, style);
  Options options;
  for (int number = 1; !script.empty(); ++number) {
    const std::string_view line = takePart(script, "\n");
    const std::string_view content = trimmed(line);
    if (!content.empty() && content.front() != '#') break;
    if (!startsWithNoCase(content, marker)) continue;
    const std::string origin =
        fmt::format("line {}: {}", number, content.substr(0, maxQuotedDirective));
    if (!line.starts_with(marker)) {
      warnings.push_back(fmt::format("{}: this is a comment; a directive starts its line with {}",
                                     origin, marker));
      continue;
    }
    Arguments found = reader.read(directiveWords(line.substr(marker.size()), origin), origin);
    if (!found.operands.empty()) {
      throw Refusal("Invalid directive found in batch script: " + found.operands.front(),
                    exitBadOption, origin);
    }
    std::ranges::move(found.options, std::back_inserter(options));
  }
  return options;
}

}  // namespace batchite::hpc
