#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/time.hpp"

namespace batchite::scheduler {

/// The spans of an account's time that clients skipped by advancing the clock. Programs date a SAS
/// by the wall clock, so a SAS ages by these spans as well as by real time.
class Advances {
 public:
  void add(Time from, Duration by) {
    if (spans_.empty() || from > spans_.back().end()) spans_.push_back({from});
    spans_.back().length += by;
    if (spans_.size() > maxSpans) joinNearest();
  }

  /// How much had been passed over by then.
  [[nodiscard]] Duration upTo(Time time) const {
    Duration total{};
    for (const Span& span : spans_) total += std::clamp(time, span.start, span.end()) - span.start;
    return total;
  }

  void members(auto& archive) { archive("spans", spans_); }

 private:
  static constexpr std::size_t maxSpans = 32;

  struct Span {
    Time start;
    Duration length{};

    [[nodiscard]] Time end() const { return start + length; }
    void members(auto& archive) { archive("start", start)("length", length); }
  };

  /// Merges the two closest spans by moving the later one back. So a SAS may seem younger by the
  /// gap between them, but never older.
  void joinNearest() {
    const auto gapBefore = [](auto span) { return span->start - (span - 1)->end(); };
    auto nearest = spans_.begin() + 1;
    for (auto span = nearest; span != spans_.end(); ++span) {
      if (gapBefore(span) < gapBefore(nearest)) nearest = span;
    }
    (nearest - 1)->length += nearest->length;
    spans_.erase(nearest);
  }

  std::vector<Span> spans_;
};

}  // namespace batchite::scheduler
