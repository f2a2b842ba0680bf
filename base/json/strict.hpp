#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/time.hpp"

// Reads batchite's own JSON: the config file and control calls. Unlike Azure's wire, it forgives
// nothing but the case of enum values. Every refusal is a `std::invalid_argument` of one line.

namespace batchite {

inline constexpr std::size_t maxStrictJsonDepth = 32;

/// Takes comments and a UTF-8 BOM. Refuses a repeated key, deep nesting and UTF-16.
nlohmann::json parseStrictJson(std::string_view text);

/// A value that knows its place, such as `rules[2].match`, and names it when it is refused.
class JsonField {
 public:
  struct Key {
    std::string_view name;
    std::function<void(const JsonField&)> read;
    bool required = false;
  };

  /// `value` must outlive this. The root of a document may have no place.
  explicit JsonField(const nlohmann::json& value, std::string place = "")
      : value_(&value), place_(std::move(place)) {}

  /// Reads an object that may hold only `keys`, in the order that they are listed here.
  void readObject(const std::vector<Key>& keys) const;
  /// The members of an object whose keys are the user's own.
  [[nodiscard]] std::vector<std::pair<std::string, JsonField>> members() const;
  [[nodiscard]] std::vector<JsonField> items() const;
  [[nodiscard]] const nlohmann::json& json() const { return *value_; }

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] int integer(int least, int most = std::numeric_limits<int>::max()) const;
  [[nodiscard]] std::uint64_t unsigned64() const;
  [[nodiscard]] double number() const;
  /// ISO 8601, and not negative.
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] Time time() const;
  /// The index of the one of `names` that it spells, in any case.
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> names) const;

  [[noreturn]] void refuse(std::string_view problem) const;
  /// Refuses with "expected `what`", and shows the value.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  const nlohmann::json* value_;
  std::string place_;
};

/// Parses as `parseStrictJson` does, for a reader that needs no JSON library.
void readStrictJson(std::string_view text, const std::function<void(const JsonField&)>& read);

}  // namespace batchite
