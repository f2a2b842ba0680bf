#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "base/words.hpp"

namespace batchite::hpc {

inline constexpr std::string_view blanks = " \t";

/// The parts that are not empty.
Words split(std::string_view text, std::string_view separators);
/// The same, but separators between quotes are text, and the quotes are dropped.
Words splitQuoted(std::string_view text, std::string_view separators);
std::string joined(const Words& words, std::string_view separator);
/// Whether `word` is in a list such as `kill term int`.
bool isOneOf(std::string_view word, std::string_view list);
/// Takes the digits off the front of `text`.
std::string_view takeDigits(std::string_view& text);

/// A size such as `4G` or `512mb` in MiB, which is the unit if none is given.
std::optional<int> parseMebibytes(std::string_view text);
/// The GPUs in a list such as `gpu:a100:2,tmp:1`.
std::optional<int> parseGpus(std::string_view gres);

/// Without a byte order mark, and with every line ended by LF alone. Refuses a NUL.
std::string plainText(std::string_view saved);

}  // namespace batchite::hpc
