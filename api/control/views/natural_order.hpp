#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace batchite::api::control {

/// Orders ids as a reader expects: `t2` comes before `t10`, and case is ignored.
class NaturalOrder {
 public:
  bool operator()(std::string_view left, std::string_view right) const {
    std::string_view a = left;
    std::string_view b = right;
    while (!a.empty() && !b.empty()) {
      if (isDigit(a.front()) && isDigit(b.front())) {
        const auto x = takeNumber(a);
        const auto y = takeNumber(b);
        if (x != y) return x < y;
      } else if (lower(a.front()) != lower(b.front())) {
        return lower(a.front()) < lower(b.front());
      } else {
        a.remove_prefix(1);
        b.remove_prefix(1);
      }
    }
    // Ids such as `t01` and `t1` need a fixed order too, or they would swap between pages.
    return a.empty() && b.empty() ? LessNoCase()(left, right) : a.empty();
  }

 private:
  static bool isDigit(char c) { return c >= '0' && c <= '9'; }

  /// The count of its digits and the digits, without leading zeros. It may not fit an integer.
  static std::pair<std::size_t, std::string_view> takeNumber(std::string_view& text) {
    while (text.starts_with('0')) text.remove_prefix(1);
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, isDigit));
    text.remove_prefix(digits.size());
    return {digits.size(), digits};
  }
};

}  // namespace batchite::api::control
