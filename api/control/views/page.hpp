#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "api/control/query.hpp"

namespace batchite::api::control {

/// Writes `{"value": […], "total": N}` for a query's `search`, `skip` and `top`. Unlike Batch's
/// lists it pages by position, because a reader jumps to the last page and wants a count.
class ViewPage {
 public:
  static constexpr std::uint64_t maxTop = 1000;

  ViewPage(const Query& query, JsonWriter& json, std::uint64_t usualTop = 50)
      : json_(json),
        search_(trimmed(query.text("search").value_or(""))),
        skip_(query.number("skip", std::numeric_limits<int>::max()).value_or(0)),
        top_(query.number("top", maxTop).value_or(usualTop)) {
    json_.beginObject().key("value").beginArray();
  }

  /// Whether one of an item's `texts` holds the search, in either case, or there is no search.
  [[nodiscard]] bool finds(std::initializer_list<std::string_view> texts) const {
    const auto alike = [](char a, char b) { return lower(a) == lower(b); };
    return search_.empty() || std::ranges::any_of(texts, [&](std::string_view text) {
             return !std::ranges::search(text, search_, alike).empty();
           });
  }

  /// Counts one more item. True if it is on this page.
  bool takesNext() {
    ++total_;
    return total_ > skip_ && total_ <= skip_ + top_;
  }

  /// Counts all `items`, and returns those that `less` puts on this page. It sorts no others.
  template <class Item>
  std::span<Item> takeSorted(std::vector<Item>& items, const auto& less) {
    total_ = items.size();
    const auto first = items.begin() + static_cast<std::ptrdiff_t>(std::min(skip_, total_));
    const auto last = items.begin() + static_cast<std::ptrdiff_t>(std::min(skip_ + top_, total_));
    if (skip_ > 0) std::nth_element(items.begin(), first, items.end(), less);
    std::partial_sort(first, last, items.end(), less);
    return {first, last};
  }

  /// Leaves the object open for more members.
  JsonWriter& endItems() { return json_.endArray().member("total", total_); }

  JsonWriter& finish() { return endItems().endObject(); }

 private:
  JsonWriter& json_;
  std::string_view search_;
  std::uint64_t skip_;
  std::uint64_t top_;
  std::uint64_t total_ = 0;
};

}  // namespace batchite::api::control
