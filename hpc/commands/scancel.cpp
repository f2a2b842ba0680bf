#include <algorithm>

#include <fmt/format.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

void checkSignal(const Voice& voice, std::string_view given) {
  const std::string name = lower(startsWithNoCase(given, "SIG") ? given.substr(3) : given);
  if (name == "kill" || name == "9") return;
  if (!isOneOf(name, "term 15 int 2")) {
    throw Refusal(fmt::format("Batch can end a task, but cannot send it the signal {}", given));
  }
  voice.warn("Batch ends a task with SIGKILL");
}

/// An unset variable in `scancel --me --name=$NAME` must not widen the choice to every job.
void refuseEmptyLists(const Arguments& arguments) {
  for (const Option& option : arguments.options) {
    const bool narrows = isOneOf(option.name, "account jobname name partition state user");
    if (narrows && split(option.value, ",").empty()) {
      throw Refusal(fmt::format("--{} is empty", option.name));
    }
  }
  for (const std::string& list : arguments.operands) {
    if (split(list, ",").empty()) throw Refusal("Invalid job id " + list);
  }
}

void cancelListed(BatchClient& client, const ListedJob& listed) {
  if (listed.whole) {
    cancelJob(client, listed.job.id);
    return;
  }
  // Those that wait go first, or they would take the places of those that run.
  for (const JobState state : {JobState::pending, JobState::running}) {
    for (const Element& element : listed.elements) {
      if (element.state == state) cancelElement(client, listed.job, element);
    }
  }
}

}  // namespace

int scancel(const Voice& voice, const Words& words) {
  // An option that narrows the choice is never passed over, since that would cancel too much.
  const Arguments arguments =
      parseQueryArguments(voice, words,
                          "A,account= b,batch ctld f,full jobname= me n,name= p,partition= Q,quiet "
                          "s,signal= t,state= u,user=",
                          "M,clusters= H,hurry");
  if (answerHelp(voice, arguments)) return 0;
  if (const auto signal = arguments.find("signal")) checkSignal(voice, *signal);
  refuseEmptyLists(arguments);
  JobFilter filter(arguments);
  for (const std::string& list : arguments.operands) filter.addIds(list, "Invalid job id ");
  if (filter.ids.empty() && filter.names.empty() && filter.partitions.empty() &&
      filter.users.empty() && filter.accounts.empty() && !filter.states) {
    throw Refusal("No job identification provided");
  }
  if (filter.ids.empty() && !filter.states) filter.states = {JobState::pending, JobState::running};

  BatchClient client;
  JobSelection selection = selectJobs(client, filter);
  // The latest go first, so that none starts because another has ended.
  std::ranges::reverse(selection.jobs);
  for (const ListedJob& listed : selection.jobs) cancelListed(client, listed);
  catchUp(client);
  // As in Slurm, a job that is not there is no failure.
  for (const int id : selection.unknownIds) {
    if (arguments.has("quiet")) break;
    voice.error(fmt::format("Kill job error on job id {}: Invalid job id specified", id));
  }
  return 0;
}

}  // namespace batchite::hpc
