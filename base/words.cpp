#include "base/words.hpp"

#include <utility>

namespace batchite {

bool Quoting::read(char letter) {
  using enum WordDialect::Backslash;
  if (std::exchange(escapesNext_, false)) return true;
  if (letter == '\\') {
    escapesNext_ = dialect_.backslash == escapes || (dialect_.backslash == posix && quote_ != '\'');
    return !escapesNext_;
  }
  const bool isQuote = quote_ == 0 ? dialect_.quotes.find(letter) != std::string_view::npos
                                   : letter == (quote_ == '[' ? ']' : quote_);
  if (isQuote) quote_ = quote_ == 0 ? letter : '\0';
  return !isQuote;
}

SplitText splitWords(std::string_view text, const WordDialect& dialect) {
  Words words;
  Quoting quoting(dialect);
  bool inWord = false;
  for (const char letter : text) {
    const bool bare = quoting.quote() == 0 && !quoting.escapesNext();
    if (bare && dialect.hasComments && letter == '#') break;
    if (bare && dialect.separators.find(letter) != std::string_view::npos) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true)) words.emplace_back();
    if (dialect.backslash == WordDialect::Backslash::posix && quoting.escapesNext() &&
        quoting.quote() == '"' && letter != '"' && letter != '\\') {
      words.back() += '\\';
    }
    if (quoting.read(letter) || dialect.keepsQuotes) words.back() += letter;
  }
  const bool endsInEscape = quoting.quote() == 0 && quoting.escapesNext();
  return {std::move(words), endsInEscape ? '\\' : quoting.quote()};
}

std::string quotedForShell(std::string_view text) {
  std::string word = "'";
  for (const char& letter : text) word += letter == '\'' ? R"('\'')" : std::string_view(&letter, 1);
  return word + '\'';
}

}  // namespace batchite
