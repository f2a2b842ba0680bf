#include "scheduler/autoscale/lexer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include <fmt/format.h>

namespace batchite::autoscale {
namespace {

// Longer ones come first, so that `<=` is not read as `<`.
constexpr auto formulaSymbols =
    std::to_array<std::string_view>({"<=", ">=", "==", "!=", "&&", "||", "<", ">", "=", "!", "+",
                                     "-",  "*",  "/",  "?",  ":",  "(",  ")", ",", ".", ";"});

constexpr bool isDigit(char letter) {
  return letter >= '0' && letter <= '9';
}

constexpr bool startsName(char letter) {
  return letter == '_' || (lower(letter) >= 'a' && lower(letter) <= 'z');
}

/// Names the first character of `text`: by its code point unless it is plain to see.
std::string describeCharacter(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first > ' ' && first <= '~') return fmt::format("'{}'", text.front());
  const auto length = static_cast<unsigned>(std::countl_one(first));
  unsigned point = first & (0x7FU >> length);
  for (std::size_t i = 1; i < length && i < text.size(); ++i) {
    point = point << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  return fmt::format("U+{:04X}{}", point, point == 0xFEFF ? " (a byte order mark)" : "");
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  Token next() {
    const Position afterLast = at_;
    skipBlanks();
    if (rest_.empty()) return {.at = afterLast};
    if (isDigit(peek(0)) || (peek(0) == '.' && isDigit(peek(1)))) return number();
    if (startsName(peek(0)) || (peek(0) == '$' && startsName(peek(1)))) return name();
    return peek(0) == '"' ? string() : symbol();
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead) const {
    return ahead < rest_.size() ? rest_[ahead] : '\0';
  }

  void skip(std::size_t length) {
    const std::string_view skipped = rest_.substr(0, length);
    for (const char byte : skipped) {
      if (startsCharacter(byte)) ++at_.column;
      if (byte == '\n') at_ = {.line = at_.line + 1};
    }
    rest_.remove_prefix(skipped.size());
  }

  void skipBlanks() {
    while (true) {
      skip(rest_.find_first_not_of(" \t\r\n\f\v"));
      if (!rest_.starts_with("//")) return;
      skip(rest_.find_first_of("\r\n"));
    }
  }

  Token take(Token::Kind kind, std::string_view text, double number = 0) {
    const Token token{kind, at_, text, number};
    skip(text.size());
    return token;
  }

  Token number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) fail(ErrorKind::syntax, at_, "The number is out of range");
    const auto length = static_cast<std::size_t>(end - rest_.data());
    return take(Token::Kind::number, rest_.substr(0, length), value);
  }

  Token name() {
    std::size_t length = 1;
    while (startsName(peek(length)) || isDigit(peek(length))) ++length;
    return take(Token::Kind::name, rest_.substr(0, length));
  }

  Token string() {
    const std::size_t end = rest_.find_first_of("\"\r\n", 1);
    if (peek(end) != '"') fail(ErrorKind::syntax, at_, "The string has no closing quote");
    return take(Token::Kind::string, rest_.substr(0, end + 1));
  }

  Token symbol() {
    for (const std::string_view candidate : formulaSymbols) {
      if (rest_.starts_with(candidate)) return take(Token::Kind::symbol, candidate);
    }
    fail(ErrorKind::syntax, at_, "Unexpected character " + describeCharacter(rest_));
  }

  std::string_view rest_;
  Position at_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  constexpr std::size_t maxBytes = std::size_t{4} * maxFormulaCharacters;
  if (text.size() > maxBytes ||
      std::ranges::count_if(text, startsCharacter) > maxFormulaCharacters) {
    fail(ErrorKind::tooLong, {},
         fmt::format("The formula is longer than {} characters", maxFormulaCharacters));
  }
  Lexer lexer(text);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace batchite::autoscale
