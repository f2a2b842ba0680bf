#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/text.hpp"
#include "base/text_buffer.hpp"
#include "base/time.hpp"

namespace batchite::api {

/// The name must not come from a client, since it is not cleaned. The value may.
struct Header {
  std::string_view name;
  std::string_view value;
};

/// An answer's headers, kept as the lines that go on the wire.
class Headers {
 public:
  Headers() = default;
  Headers(std::initializer_list<Header> headers) { append(headers); }

  /// Control characters in the value become spaces, so that it stays one line.
  void add(const Header& header);
  /// As an HTTP date.
  void addDate(std::string_view name, Time time);
  void append(std::initializer_list<Header> headers);

  /// The first with that name, in any case.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
  [[nodiscard]] NameValues list() const;
  /// Each ends in CR LF.
  [[nodiscard]] std::string_view lines() const { return lines_.text(); }

 private:
  TextBuffer<512> lines_;
};

/// Copies `text` to `at` with spaces for its control characters, and returns where it ends.
char* putOnOneLine(char* at, std::string_view text);

}  // namespace batchite::api
