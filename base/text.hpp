#pragma once

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace batchite {

// Batch ignores the case of ids, names and enum values. These helpers are ASCII only, so that the
// host program's locale changes nothing.

constexpr char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = lower(letter);
  return result;
}

constexpr bool equalNoCase(std::string_view left, std::string_view right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](char a, char b) { return lower(a) == lower(b); });
}

constexpr bool startsWithNoCase(std::string_view text, std::string_view prefix) {
  return equalNoCase(text.substr(0, prefix.size()), prefix);
}

/// Whether it holds only letters of either case, digits and `punctuation`, and is not empty.
constexpr bool isSpeltWith(std::string_view text, std::string_view punctuation = "") {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != std::string_view::npos;
  });
}

struct LessNoCase {
  using is_transparent = void;

  constexpr bool operator()(std::string_view left, std::string_view right) const {
    // Ids often begin alike, and equal letters need no folding.
    const auto [a, b] = std::ranges::mismatch(
        left, right, [](char x, char y) { return x == y || lower(x) == lower(y); });
    return b != right.end() && (a == left.end() || lower(*a) < lower(*b));
  }
};

/// Records by id, in the order that lists are paged. A record never moves.
template <class Record>
using ById = std::map<std::string, Record, LessNoCase>;

/// Takes what comes before the first of `separators`, and that separator, off the front of `text`.
constexpr std::string_view takePart(std::string_view& text, std::string_view separators) {
  // The library would search the separators anew for each character.
  const std::string_view part = text.substr(
      0, separators.size() == 1 ? text.find(separators.front()) : text.find_first_of(separators));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// Without the blanks and line breaks at either end.
constexpr std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

/// The number that the whole of `text` spells.
template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Digits alone, for a number of at most `most`.
inline std::optional<int> parseCount(std::string_view text, int most = 1'000'000'000) {
  const auto number = parseNumber<int>(text);
  return number && text.front() != '-' && *number <= most ? number : std::nullopt;
}

struct NameValue {
  std::string name;
  std::string value;

  bool operator==(const NameValue&) const = default;
};
using NameValues = std::vector<NameValue>;

}  // namespace batchite
