#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "scheduler/account.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::scheduler {

// Sampling a pool, and resizing it by its formula.

/// What is left out is kept, if autoscale is on already.
void enableAutoScale(Account& account, Pool& pool, std::optional<std::string> formula,
                     std::optional<Duration> interval);
void disableAutoScale(Account& account, Pool& pool);
/// Tries a formula on the pool's samples, and changes nothing.
AutoScaleRun tryFormula(const Account& account, const Pool& pool, std::string_view formula);

// Batch AI's clusters change size whatever the pool is doing. The formula is not checked.
void imposeFormula(Account& account, Pool& pool, AutoScaleSettings settings);
void imposeTarget(Account& account, Pool& pool, ByTier<int> target, ResizeOptions options);

/// From now on the pool's formula reads these values in place of the measured ones.
void setMetrics(Account& account, Pool& pool, std::map<autoscale::Metric, double> metrics);

// For the rest of the scheduler:

/// Refuses a formula that no samples could make work.
void checkFormula(const Account& account, std::string_view formula);
/// For a new pool, with a checked formula: its first run is part of the pool's creation.
void startAutoScaler(Account& account, Pool& pool, AutoScaleSettings settings);
/// Removes the pool's autoscaler, if it has one, and its stored samples.
void dropAutoScaler(Account& account, Pool& pool);
/// Refuses what `enableAutoScale` would.
void checkEnableAutoScale(const Account& account, const Pool& pool,
                          const std::optional<std::string>& formula,
                          std::optional<Duration> interval);
void runFormula(Account& account, Pool& pool);
/// Runs the formula, and sets the time of its next run.
void runOnSchedule(Account& account, Pool& pool);
void takeSample(Account& account, Pool& pool);
/// How long it is until the first run of the formula that `suits` accepts, if the load stays as it
/// is. It looks a day ahead.
std::optional<Duration> firstRunThat(
    const Account& account, const Pool& pool,
    const std::function<bool(const autoscale::Evaluation&)>& suits);
/// Makes that run now, with the samples that it would have had. Those before it are left out.
void runEarly(Account& account, Pool& pool, Duration wait);

}  // namespace batchite::scheduler
