#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/compact/optional_time.hpp"
#include "base/time.hpp"

namespace batchite::api::batch {

/// A property's type, and so the operators that it takes.
enum class FilterKind : std::uint8_t {
  id,          ///< Text: all six comparisons, and `startswith`.
  orderedId,   ///< The same, without `ne`.
  word,        ///< Text: `eq` and `ne`.
  exactWord,   ///< Text: `eq`.
  prefixOnly,  ///< Text: `startswith`.
  flag,        ///< `eq` and `ne`.
  number,      ///< All six comparisons.
  time,        ///< All six comparisons.
};

struct FilterProperty {
  std::string_view name;
  FilterKind kind;
};

/// A record's value of a property. An absent one matches nothing.
using FilterValue = std::variant<std::monostate, std::string_view, bool, int, Time>;

template <class Type>
FilterValue filterValue(const std::optional<Type>& value) {
  return value ? FilterValue(*value) : FilterValue();
}
inline FilterValue filterValue(OptionalTime time) {
  return filterValue(time.get());
}

/// A parsed `$filter`.
class Filter {
 public:
  /// Reads a record's property, by its place in the list that the filter was parsed with.
  using Reader = std::function<FilterValue(std::size_t)>;

  enum class Operator : std::uint8_t { all, any, eq, ne, gt, ge, lt, le, startsWith };
  struct Term {
    Operator op = Operator::all;
    std::vector<Term> terms;  ///< For `all` and `any`.
    std::size_t property = 0;
    std::variant<std::string, bool, int, Time> literal;
  };

  /// Matches everything.
  Filter() = default;
  /// Throws `std::invalid_argument`, with the reason.
  Filter(std::string_view text, const std::vector<FilterProperty>& properties);

  [[nodiscard]] bool matches(const Reader& read) const;
  [[nodiscard]] const Term& root() const { return root_; }

 private:
  Term root_;
};

}  // namespace batchite::api::batch
