#include "emulator/simulation/processes.hpp"

#include <algorithm>

#include "scheduler/events.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::simulation {

Processes::Processes(scheduler::Account& account, const Scenario& scenario, const Variant& variant)
    : account_(account), scenario_(scenario), variant_(variant) {
  for (const Workload& workload : scenario.workloads) {
    details_.push_back(std::make_shared<const scheduler::TaskDetails>(
        scheduler::TaskDetails{.instances = variant.nodesFor(workload)}));
  }
}

void Processes::submit(scheduler::Job& job, const DrawnTask& drawn) {
  const auto& details = details_[drawn.workload];
  const int nodes = details->instances;
  const double speed = variant_.speed * (nodes > 1 ? nodes * variant_.parallelEfficiency : 1);
  // The command line comes back in `StartProcess`, and says which task that is for.
  const std::string index = std::to_string(work_.size());
  const scheduler::Task& task = addTask(account_, job,
                                        {.id = index,
                                         .commandLine = index,
                                         .slots = scenario_.workloads[drawn.workload].slots,
                                         .details = details});
  work_.push_back({&drawn, &task, std::chrono::round<Duration>(drawn.duration / speed)});
}

void Processes::takeEffects() {
  for (const scheduler::Effect& effect : account_.outbox.effects) {
    if (const auto* started = std::get_if<scheduler::StartProcess>(&effect)) start(*started);
    if (const auto* killed = std::get_if<scheduler::KillProcess>(&effect)) kill(killed->run);
  }
  account_.outbox.effects.clear();
}

void Processes::endDue() {
  while (nextEnd() <= account_.now()) {
    const scheduler::RunId run = ends_.extract(ends_.begin()).mapped();
    if (attempts_.extract(run).mapped().work) noteGain();
    processEnded(account_, {.run = run, .outcome = 0});
  }
}

void Processes::start(const scheduler::StartProcess& process) {
  Attempt attempt{.start = account_.now()};
  Duration length = variant_.startTask;
  if (process.kind == scheduler::RunKind::task) {
    attempt.work = parseNumber<std::size_t>(process.commandLine);
    const Work& work = work_.at(*attempt.work);
    length = work.drawn->stageIn + work.computing + work.drawn->stageOut;
  }
  attempt.end = ends_.emplace(after(account_.now(), length), process.run);
  attempts_.emplace(process.run, attempt);
}

void Processes::kill(scheduler::RunId run) {
  const auto entry = attempts_.extract(run);
  if (entry.empty()) return;  // It is for what a start task left running.
  const Attempt& attempt = entry.mapped();
  ends_.erase(attempt.end);
  if (!attempt.work) return;
  Work& work = work_[*attempt.work];
  if (work.task->life.state == scheduler::TaskState::completed) return;  // Terminated for good.
  keepCheckpoints(work, account_.now() - attempt.start);
}

void Processes::keepCheckpoints(Work& work, Duration ran) {
  const Duration interval = scenario_.workloads[work.drawn->workload].checkpointInterval;
  const Duration computed = std::clamp(ran - work.drawn->stageIn, Duration::zero(), work.computing);
  const Duration saved = computed - computed % interval;
  if (saved == Duration::zero()) {
    if (std::exchange(work.fruitlessSince, gains_) != gains_) work.fruitlessAttempts = 0;
    fruitlessAttempts_ = std::max(fruitlessAttempts_, ++work.fruitlessAttempts);
    return;
  }
  work.computing -= saved;
  const scheduler::TaskSpec& spec = work.task->spec;
  savedSlotHours_ += std::chrono::duration<double, std::ratio<3600>>(saved).count() * spec.slots *
                     spec.details->instances;
  noteGain();
}

void Processes::noteGain() {
  ++gains_;
  fruitlessAttempts_ = 0;
}

}  // namespace batchite::simulation
