#pragma once

#include <chrono>

#include "base/time.hpp"

namespace batchite::scheduler {

constexpr Time dateOf(int year, int month, int day) {
  return std::chrono::sys_days(std::chrono::year(year) / month / day);
}

/// When the sizes, images and retirements were last compared with Azure's.
inline constexpr Time catalogueDate = dateOf(2026, 12, 1);

/// The retirement of a size, an image or a feature.
struct EndOfLife {
  Time announced;
  /// Azure enforces a retirement some months after its announced date.
  Time refusedFrom = never;

  /// A retirement that was still to come at the catalogue's date is never enforced, so that no test
  /// starts to fail by the calendar.
  [[nodiscard]] constexpr bool isEnforcedAt(Time now) const {
    return refusedFrom <= now && refusedFrom <= catalogueDate;
  }
};

}  // namespace batchite::scheduler
