#include "scheduler/pools/autoscaler.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "scheduler/autoscale/formula.hpp"
#include "scheduler/diagnostics.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::scheduler {
namespace {

using autoscale::FormulaError;

constexpr Duration minEnableSpacing = std::chrono::seconds(30);

/// `rand()` is seeded by the time, so that trying a formula does not disturb what follows.
autoscale::Inputs inputsAt(const Account& account, const autoscale::SampleHistory& history,
                           Time now, Duration lead) {
  const auto ticks = static_cast<std::uint64_t>((now + history.aged()).time_since_epoch().count());
  return {.now = now,
          .history = &history,
          .random =
              [seed = account.settings.seed ^ ticks,
               generator = std::shared_ptr<std::mt19937_64>()]() mutable {
                if (!generator) generator = std::make_shared<std::mt19937_64>(seed);
                return fractionOf((*generator)());
              },
          .lead = lead};
}

autoscale::Inputs withLoadOf(const Account& account, const Pool& pool, autoscale::Inputs inputs) {
  inputs.targetDedicated = pool.target.dedicated;
  inputs.targetLowPriority = pool.target.lowPriority;
  inputs.current = readMetrics(account, pool);
  return inputs;
}

autoscale::Inputs inputsFor(const Account& account, const Pool& pool, Duration lead) {
  return withLoadOf(account, pool,
                    inputsAt(account, pool.autoScaler->history, account.now(), lead));
}

/// Adds the samples from `next` up to `until`, and returns the time of the one after them.
Time addSamples(autoscale::SampleHistory& history, const autoscale::Readings& readings, Time next,
                Time until) {
  for (; next <= until; next += autoscale::samplePeriod) history.add(next, readings);
  return next;
}

/// How far the formula's `time()` is ahead of the account's.
Duration leadOf(const Account& account, const AutoScaler& scaler) {
  return std::max(scaler.hurriedTo - account.now(), Duration::zero());
}

/// One hurry adds at most an hour, so a formula that waits for the morning does not skip the night.
Duration leadAfterHurry(const Account& account, const AutoScaler& scaler, Duration wait) {
  return leadOf(account, scaler) + std::min<Duration>(wait, std::chrono::hours(1));
}

void scheduleRuns(Account& account, Pool& pool) {
  account.timeline.schedule(pool.autoScaler->nextRun, pool.autoScaler->settings.interval);
}

void switchOn(Account& account, Pool& pool, AutoScaleSettings settings) {
  dropAutoScaler(account, pool);
  pool.autoScaler.emplace(pool, std::move(settings));
  account.timeline.schedule(pool.autoScaler->sampling, autoscale::samplePeriod);
  scheduleRuns(account, pool);
}

}  // namespace

void checkFormula(const Account& account, std::string_view formula) {
  const autoscale::SampleHistory noSamples;
  const auto error =
      autoscale::evaluate(formula, inputsAt(account, noSamples, account.now(), {})).error;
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
    if (formula && *formula != pool.autoScaler->settings.formula) {
      pool.autoScaler->settings.formula = std::move(*formula);
      // The times that a new formula names are by the account's clock.
      pool.autoScaler->hurriedTo = {};
    }
    if (interval) {
      pool.autoScaler->settings.interval = *interval;
      scheduleRuns(account, pool);
    }
  }
  pool.lastEnableAutoScale = account.now();
  pool.hurries = {};
  pool.modified = account.nextStamp();
  account.report(RecordKind::pool, "", pool.id, "updated");
  account.beginTransition(pool, pool.autoScaler->firstRun, &Delays::autoScaleStart);
  beginReconfiguration(account, pool, &Delays::autoScaleStart);
}

void dropAutoScaler(Account& account, Pool& pool) {
  if (!pool.autoScaler) return;
  account.touchItems(Part::sample, pool.id, pool.autoScaler->history.series().numbers());
  pool.autoScaler.reset();
}

void disableAutoScale(Account& account, Pool& pool) {
  requireActive(pool);
  if (!pool.autoScaler) return;
  dropAutoScaler(account, pool);
  pool.deferredResize.reset();
  account.report(RecordKind::pool, "", pool.id, "updated");
  if (pool.allocation == AllocationState::steady) {
    beginReconfiguration(account, pool, &Delays::emptyResize);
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
  // Stop first, so that the new option applies to nodes that are waiting for their tasks before
  // they leave.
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
  // The formula sees the `time()` that it would see if it were enabled now.
  const AutoScaler& scaler = *pool.autoScaler;
  const Duration lead = formula == scaler.settings.formula ? leadOf(account, scaler) : Duration();
  return {account.now(), autoscale::evaluate(formula, inputsFor(account, pool, lead))};
}

void runFormula(Account& account, Pool& pool) {
  AutoScaler& scaler = *pool.autoScaler;
  const autoscale::Inputs inputs = inputsFor(account, pool, leadOf(account, scaler));
  scaler.lastRun = {account.now(), autoscale::evaluate(scaler.settings.formula, inputs)};
  scaler.hurriedInVain.reset();
  const autoscale::Evaluation& result = scaler.lastRun->evaluation;
  account.report(RecordKind::pool, "", pool.id, "evaluated",
                 result.error ? result.error->what() : result.results);
  logEvaluation(account, pool);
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

std::optional<Duration> firstRunThat(
    const Account& account, const Pool& pool,
    const std::function<bool(const autoscale::Evaluation&)>& suits) {
  const AutoScaler& scaler = *pool.autoScaler;
  const autoscale::Readings readings = readMetrics(account, pool);
  const Duration interval = scaler.settings.interval;
  const std::int64_t lastRun = std::max<std::int64_t>(std::chrono::days(1) / interval, 1);
  autoscale::SampleHistory history = scaler.history;
  Time nextSample = scaler.sampling.due();
  // After the first dozen the steps double, so that a hopeless formula costs little.
  for (std::int64_t run = 0;; run = std::min(run < 12 ? run + 1 : 2 * run, lastRun)) {
    const Time time = std::max(scaler.nextRun.due(), account.now()) + run * interval;
    const Duration wait = time - account.now();
    nextSample = addSamples(history, readings, nextSample, time);
    const autoscale::Inputs inputs =
        inputsAt(account, history, time, leadAfterHurry(account, scaler, wait) - wait);
    if (suits(autoscale::evaluate(scaler.settings.formula, withLoadOf(account, pool, inputs)))) {
      return wait;
    }
    if (run == lastRun) return std::nullopt;
  }
}

void runEarly(Account& account, Pool& pool, Duration wait) {
  AutoScaler& scaler = *pool.autoScaler;
  const Time time = account.now() + wait;
  account.changeSeries(Part::sample, pool.id, scaler.history.series(), [&] {
    const Time nextSample =
        addSamples(scaler.history, readMetrics(account, pool), scaler.sampling.due(), time);
    account.timeline.schedule(scaler.sampling, nextSample - time);
  });
  scaler.history.age(wait);
  scaler.hurriedTo = account.now() + leadAfterHurry(account, scaler, wait);
  runOnSchedule(account, pool);
}

void takeSample(Account& account, Pool& pool) {
  autoscale::SampleHistory& history = pool.autoScaler->history;
  account.changeSeries(Part::sample, pool.id, history.series(),
                       [&] { history.add(account.now(), readMetrics(account, pool)); });
  account.touch(Part::samples, "", pool.id);
  account.timeline.schedule(pool.autoScaler->sampling, autoscale::samplePeriod);
}

}  // namespace batchite::scheduler
