#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>

#include "api/control/query.hpp"

namespace batchite::api::control {

/// Writes `{"value": […], "total": N}` for a query's `search`, `skip` and `top`. It goes by
/// position, where Batch's lists go by key, because a reader jumps to the last page and wants a
/// count.
class ViewPage {
 public:
  static constexpr std::uint64_t maxTop = 1000;

  ViewPage(const Query& query, JsonWriter& json, std::uint64_t usualTop = 50)
      : json_(json),
        search_(query.text("search").value_or("")),
        skip_(query.number("skip", std::numeric_limits<int>::max()).value_or(0)),
        top_(query.number("top", maxTop).value_or(usualTop)) {
    json_.beginObject().key("value").beginArray();
  }

  /// Counts an item if one of its `texts` holds the search. True if the caller is to write it.
  bool takes(std::initializer_list<std::string_view> texts = {}) {
    const auto holdsSearch = [this](std::string_view text) {
      return !std::ranges::search(text, search_, [](char a, char b) {
                return lower(a) == lower(b);
              }).empty();
    };
    if (!search_.empty() && std::ranges::none_of(texts, holdsSearch)) return false;
    ++total_;
    return total_ > skip_ && total_ <= skip_ + top_;
  }

  JsonWriter& finish() { return json_.endArray().member("total", total_).endObject(); }

 private:
  JsonWriter& json_;
  std::string_view search_;
  std::uint64_t skip_;
  std::uint64_t top_;
  std::uint64_t total_ = 0;
};

}  // namespace batchite::api::control
