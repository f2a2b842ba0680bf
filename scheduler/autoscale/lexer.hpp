#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "scheduler/autoscale/error.hpp"

namespace batchite::autoscale {

inline constexpr int maxFormulaCharacters = 8192;

struct Token {
  enum class Kind : std::uint8_t { number, string, name, symbol, end };

  Kind kind = Kind::end;
  Position at;
  std::string_view text;  ///< As written: a string has its quotes. A symbol's is never freed.
  double number = 0;
};

/// Whether `byte` of UTF-8 text is the first of a character.
constexpr bool startsCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

/// The last token is `end`, placed just after the one before it.
std::vector<Token> tokenize(std::string_view text);

}  // namespace batchite::autoscale
