#include "hpc/syntax/words.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/io/text_file.hpp"
#include "base/text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {

Words split(std::string_view text, std::string_view separators) {
  Words parts;
  while (!text.empty()) {
    if (const auto part = takePart(text, separators); !part.empty()) parts.emplace_back(part);
  }
  return parts;
}

Words splitQuoted(std::string_view text, std::string_view separators) {
  Words parts = splitWords(text, {.separators = separators}).words;
  std::erase(parts, "");
  return parts;
}

std::string joined(const Words& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

bool isOneOf(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (takePart(list, " ") == word) return true;
  }
  return false;
}

std::string_view takeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<int> parseMebibytes(std::string_view text) {
  const auto count = parseNumber<double>(takeDigits(text));
  std::string unit = text.empty() ? "m" : lower(text);
  if (unit.size() == 2 && unit.back() == 'b') unit.pop_back();
  const std::size_t power = std::string_view("bkmgt").find(unit.front());
  if (!count || unit.size() != 1 || power == std::string_view::npos) return std::nullopt;
  const double size = std::ceil(std::ldexp(*count, 10 * (static_cast<int>(power) - 2)));
  return size <= 1e9 ? std::optional(static_cast<int>(size)) : std::nullopt;
}

std::optional<int> parseGpus(std::string_view gres) {
  constexpr int mostGpus = 100'000;
  int gpus = 0;
  for (const std::string& resource : split(gres.substr(0, gres.find('(')), ",")) {
    const Words parts = split(resource, ":");
    if (parts.empty() || parts.size() > 3) return std::nullopt;
    if (!equalNoCase(parts.front(), "gpu")) continue;
    const auto count = parseCount(parts.back());
    gpus += count.value_or(1);
    if ((parts.size() == 3 && !count) || gpus > mostGpus) return std::nullopt;
  }
  return gpus;
}

std::string plainText(std::string_view saved) {
  if (saved.find('\0') != std::string_view::npos) {
    throw Refusal("The file holds a NUL character. If it is UTF-16 text, save it as UTF-8.");
  }
  return withPlainLines(saved);
}

}  // namespace batchite::hpc
