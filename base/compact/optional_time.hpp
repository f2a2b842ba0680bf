#pragma once

#include <optional>

#include "base/time.hpp"

namespace batchite {

/// A `std::optional<Time>` in half the memory. It cannot hold `Time::min()`.
class OptionalTime {
 public:
  OptionalTime() = default;
  OptionalTime(Time time) : time_(time) {}

  explicit operator bool() const { return time_ != Time::min(); }
  const Time& operator*() const { return time_; }
  const Time* operator->() const { return &time_; }
  bool operator==(const OptionalTime&) const = default;

  [[nodiscard]] std::optional<Time> get() const {
    return *this ? std::optional(time_) : std::nullopt;
  }
  void reset() { time_ = Time::min(); }

 private:
  Time time_ = Time::min();
};

}  // namespace batchite
