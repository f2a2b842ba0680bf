#include "scheduler/pools/autoscaler.hpp"

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "scheduler/autoscale/formula.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::scheduler {
namespace {

using autoscale::FormulaError;

constexpr Duration minEnableSpacing = std::chrono::seconds(30);

/// `rand()` is seeded by the time, so that trying a formula does not disturb what follows.
autoscale::Inputs inputsAt(const Account& account, const autoscale::SampleHistory& history) {
  const auto ticks = static_cast<std::uint64_t>(account.now().time_since_epoch().count());
  return {.now = account.now(),
          .history = &history,
          .random = [seed = account.settings.seed ^ ticks,
                     generator = std::shared_ptr<std::mt19937_64>()]() mutable {
            if (!generator) generator = std::make_shared<std::mt19937_64>(seed);
            return fractionOf((*generator)());
          }};
}

autoscale::Inputs inputsFor(const Account& account, const Pool& pool) {
  autoscale::Inputs inputs = inputsAt(account, pool.autoScaler->history);
  inputs.targetDedicated = pool.target.dedicated;
  inputs.targetLowPriority = pool.target.lowPriority;
  inputs.current = readMetrics(account, pool);
  return inputs;
}

void scheduleRuns(Account& account, Pool& pool) {
  account.timeline.schedule(pool.autoScaler->nextRun, pool.autoScaler->settings.interval);
}

void switchOn(Account& account, Pool& pool, AutoScaleSettings settings) {
  pool.autoScaler.emplace(pool, std::move(settings));
  account.timeline.schedule(pool.autoScaler->sampling, autoscale::samplePeriod);
  scheduleRuns(account, pool);
}

}  // namespace

void checkFormula(const Account& account, std::string_view formula) {
  const autoscale::SampleHistory noSamples;
  const auto error = autoscale::evaluate(formula, inputsAt(account, noSamples)).error;
  if (!error) return;
  const NameValues values{{"Message", error->what()}};
  switch (error->kind) {
    case FormulaError::Kind::syntax:
      throw BatchError(errors::autoScalingFormulaSyntaxError, values);
    case FormulaError::Kind::tooLong: throw BatchError(errors::autoScalingFormulaTooLong, values);
    case FormulaError::Kind::invalid: throw BatchError(errors::invalidAutoScalingSettings, values);
    case FormulaError::Kind::failed:
    case FormulaError::Kind::insufficientData: break;
  }
}

void startAutoScaler(Account& account, Pool& pool, AutoScaleSettings settings) {
  switchOn(account, pool, std::move(settings));
  runFormula(account, pool);
}

void checkEnableAutoScale(const Account& account, const Pool& pool,
                          const std::optional<std::string>& formula,
                          std::optional<Duration> interval) {
  if (formula) checkFormula(account, *formula);
  requireActive(pool);
  if (!formula && !(pool.autoScaler && interval)) throw missingProperty("autoScaleFormula");
  if (pool.lastEnableAutoScale && account.now() < *pool.lastEnableAutoScale + minEnableSpacing) {
    throw BatchError(errors::tooManyEnableAutoScaleRequests,
                     "Autoscale can be enabled on a pool once in 30 seconds");
  }
  if (pool.allocation == AllocationState::resizing) throw BatchError(errors::poolBeingResized);
}

void enableAutoScale(Account& account, Pool& pool, std::optional<std::string> formula,
                     std::optional<Duration> interval) {
  checkEnableAutoScale(account, pool, formula, interval);

  if (!pool.autoScaler) {
    switchOn(account, pool, {*formula, interval.value_or(defaultEvaluationInterval)});
  } else {
    if (formula) pool.autoScaler->settings.formula = std::move(*formula);
    if (interval) {
      pool.autoScaler->settings.interval = *interval;
      scheduleRuns(account, pool);
    }
  }
  pool.lastEnableAutoScale = account.now();
  pool.modified = account.nextStamp();
  account.report(RecordKind::pool, "", pool.id, "updated");
  const Duration wait = account.delays().autoScaleStart;
  account.timeline.schedule(pool.autoScaler->firstRun, wait);
  beginReconfiguration(account, pool, wait);
}

void disableAutoScale(Account& account, Pool& pool) {
  requireActive(pool);
  if (!pool.autoScaler) return;
  pool.autoScaler.reset();
  pool.deferredResize.reset();
  account.report(RecordKind::pool, "", pool.id, "updated");
  if (pool.allocation == AllocationState::steady) {
    beginReconfiguration(account, pool, account.delays().emptyResize);
  } else {
    stopResize(account, pool);
  }
}

void imposeFormula(Account& account, Pool& pool, AutoScaleSettings settings) {
  startAutoScaler(account, pool, std::move(settings));
  pool.modified = account.nextStamp();
}

void imposeTarget(Account& account, Pool& pool, ByTier<int> target, ResizeOptions options) {
  disableAutoScale(account, pool);
  // Nodes that wait for their tasks before leaving fall under the new option.
  if (pool.nodesIn(NodeState::leavingPool) > 0) stopResize(account, pool);
  pool.target = target;
  beginResize(account, pool, options);
  pool.modified = account.nextStamp();
}

void setMetrics(Account& account, Pool& pool, std::map<autoscale::Metric, double> metrics) {
  pool.setMetrics = std::move(metrics);
  account.report(RecordKind::pool, "", pool.id, "updated", "metrics set");
}

AutoScaleRun tryFormula(const Account& account, const Pool& pool, std::string_view formula) {
  requireActive(pool);
  if (!pool.autoScaler) throw invalidState("The pool does not have autoscale enabled");
  return {account.now(), autoscale::evaluate(formula, inputsFor(account, pool))};
}

void runFormula(Account& account, Pool& pool) {
  AutoScaler& scaler = *pool.autoScaler;
  scaler.lastRun = {account.now(),
                    autoscale::evaluate(scaler.settings.formula, inputsFor(account, pool))};
  const autoscale::Evaluation& result = scaler.lastRun->evaluation;
  account.report(RecordKind::pool, "", pool.id, "evaluated",
                 result.error ? result.error->what() : result.results);
  if (result.error) return;

  const ByTier<int> target{result.targetDedicated, result.targetLowPriority};
  const bool moved = std::exchange(pool.target, target) != target;
  noteActivity(account, pool);
  // With the right nodes already there no resize starts, and so an old resize error stays.
  const bool underWay = pool.resizeDeadline.isSet();
  if (underWay ? !moved : target == pool.current() && pool.nodesIn(NodeState::leavingPool) == 0) {
    return;
  }
  if (pool.allocation == AllocationState::stopping) {
    pool.deferredResize = result.deallocation;
  } else {
    beginResize(account, pool, {.deallocation = result.deallocation});
  }
}

void runOnSchedule(Account& account, Pool& pool) {
  runFormula(account, pool);
  scheduleRuns(account, pool);
}

void takeSample(Account& account, Pool& pool) {
  pool.autoScaler->history.add(account.now(), readMetrics(account, pool));
  account.touch(Part::samples, "", pool.id);
  account.timeline.schedule(pool.autoScaler->sampling, autoscale::samplePeriod);
}

}  // namespace batchite::scheduler
