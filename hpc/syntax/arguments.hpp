#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hpc/syntax/words.hpp"

namespace batchite::hpc {

struct Option {
  std::string name;  ///< In full, without dashes.
  std::string value;
  std::string origin;  ///< The directive that gave it; empty for the command line.
};
using Options = std::vector<Option>;

/// The warning for an option that is known but does nothing here.
std::string noEffect(const Option& option, std::string_view spelling);

struct Arguments {
  Options options;
  Words operands;

  /// The value that the option was last given.
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name).has_value(); }
};

enum class OptionStyle : std::uint8_t {
  anywhere,  ///< As `getopt_long`: `-ab`, `-n4`, `--name=x`, `--name x` and abbreviations.
  leading,   ///< The same, but the first operand ends the options.
  oneDash,   ///< As PBS and LSF: `-name x`, `-n4` and `-ab`, up to the first operand.
};

/// `table` has a word for each option: `[LETTER,]NAME`, then `=` if it needs a value or `?` if it
/// may have one. Throws `UsageError`. `getopt` itself would print, and keep state in globals.
Arguments parseArguments(const Words& words, std::string_view table, OptionStyle style);

/// The options on the lines that start with `marker`, such as `#SBATCH`, before the first command.
/// Lines that only look like such a line are added to `warnings`.
Options parseDirectives(std::string_view script, std::string_view marker, std::string_view table,
                        OptionStyle style, Words& warnings);

}  // namespace batchite::hpc
