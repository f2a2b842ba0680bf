#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Sampling a pool, and resizing it by its formula.

/// What is left out is kept, if autoscale is on already.
void enableAutoScale(Account& account, Pool& pool, std::optional<std::string> formula,
                     std::optional<Duration> interval);
void disableAutoScale(Account& account, Pool& pool);
/// Tries a formula on the pool's samples, and changes nothing.
AutoScaleRun tryFormula(const Account& account, const Pool& pool, std::string_view formula);

// For the rest of the scheduler:

/// Refuses a formula that no samples could make work.
void checkFormula(const Account& account, std::string_view formula);
/// For a new pool, with a checked formula: its first run is part of the pool's creation.
void startAutoScaler(Account& account, Pool& pool, AutoScaleSettings settings);
void rearmAutoScaler(Account& account, Pool& pool);

}  // namespace batchite::scheduler
