#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/control/call.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::control {

/// A control call's query, which may hold only the names that the call takes.
class Query {
 public:
  Query(const Call& call, std::initializer_list<std::string_view> names)
      : given_(call.target.query) {
    for (const auto& [name, value] : given_) {
      if (std::ranges::find(names, name) != names.end()) continue;
      throw invalidQueryValue(name, value,
                              fmt::format("This call takes {}", fmt::join(names, ", ")));
    }
  }

  [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const {
    return findNoCase(given_, name);
  }

  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name,
                                                    std::uint64_t most) const {
    if (!text(name)) return std::nullopt;
    const auto number = parseNumber<std::uint64_t>(*text(name));
    if (!number || *number > most)
      refuse(name, fmt::format("It must be a number from 0 to {}", most));
    return number;
  }

  [[noreturn]] void refuse(std::string_view name, std::string reason) const {
    throw invalidQueryValue(name, text(name).value_or(""), std::move(reason));
  }

 private:
  const NameValues& given_;
};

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
