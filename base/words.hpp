#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace batchite {

using Words = std::vector<std::string>;

/// How one language cuts text into words.
struct WordDialect {
  enum class Backslash : std::uint8_t {
    plain,
    escapes,
    /// Plain between single quotes. Between double quotes it escapes only `"` and itself.
    posix,
  };

  std::string_view separators = " \t\r\n";
  std::string_view quotes = "\"'";  ///< Each closes itself, but `]` closes `[`.
  Backslash backslash = Backslash::plain;
  bool keepsQuotes = false;
  bool hasComments = false;  ///< From a `#` to the end.
};

/// As Python's `shlex.split` reads a command.
inline constexpr WordDialect posixWords{.backslash = WordDialect::Backslash::posix};

/// Follows quotes and backslashes through a text, a letter at a time.
class Quoting {
 public:
  explicit Quoting(const WordDialect& dialect) : dialect_(dialect) {}

  /// Returns false if the letter is a quote or a backslash that acts as one.
  bool read(char letter);

  /// The quote that is open, or 0.
  [[nodiscard]] char quote() const { return quote_; }
  [[nodiscard]] bool escapesNext() const { return escapesNext_; }

 private:
  WordDialect dialect_;
  char quote_ = 0;
  bool escapesNext_ = false;
};

struct SplitText {
  Words words;  ///< Only quotes or a backslash can make an empty one.
  /// The quote that is never closed, or else a last backslash that escapes nothing, or else 0.
  char unfinished = 0;
};

/// Nothing is expanded.
SplitText splitWords(std::string_view text, const WordDialect& dialect);

/// As one word for a POSIX shell.
std::string quotedForShell(std::string_view text);

}  // namespace batchite
