#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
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
      throw invalidQueryValue(
          name, value,
          fmt::format("This call takes {}", fmt::join(names.begin(), names.end(), ", ")));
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

}  // namespace batchite::api::control
