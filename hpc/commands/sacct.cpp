#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/steps.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/commands/table.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

// A field that `accountingRow` does not fill is left blank.
// clang-format off
constexpr auto accountingFields = std::to_array<AccountingField>({
    {"Account"}, {"AllocCPUS"}, {"AllocNodes"}, {"AllocTRES"}, {"AveCPU"}, {"AveRSS"}, {"AveVMSize"},
    {"Cluster"}, {"Comment", 14}, {"CPUTime"}, {"CPUTimeRAW"}, {"DerivedExitCode", 15}, {"Elapsed"},
    {"ElapsedRaw"}, {"Eligible", 19}, {"End", 19}, {"ExitCode", 8}, {"Group", 9}, {"JobID", -12},
    {"JobIDRaw", -12}, {"JobName"}, {"MaxDiskRead", 12}, {"MaxDiskWrite", 12}, {"MaxRSS"},
    {"MaxVMSize"}, {"NCPUS"}, {"NNodes", 8}, {"NodeList", 15}, {"NTasks", 8}, {"Partition"},
    {"Priority"}, {"QOS"}, {"Reason", 22}, {"ReqCPUS", 8}, {"ReqMem"}, {"ReqNodes", 8}, {"ReqTRES"},
    {"Start", 19}, {"State"}, {"Submit", 19}, {"SystemCPU"}, {"Timelimit"}, {"TimelimitRaw"},
    {"TotalCPU"}, {"User", 9}, {"UserCPU"}, {"WorkDir", 20},
});
// clang-format on

std::vector<AccountingField> chooseFields(const Arguments& arguments) {
  Words items;
  for (const auto& [name, value, origin] : arguments.options) {
    if (name == "format" || name == "fields") items.push_back(value);
    if (name == "brief") items.emplace_back("JobID,State,ExitCode");
  }
  if (items.empty()) {
    items.push_back(variable("SACCT_FORMAT")
                        .value_or("JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"));
  }
  return accountingFieldsNamed(joined(items, ","), accountingFields);
}

void setUse(Row& row, int nodes, std::int64_t cpus, Duration elapsed) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed).count();
  for (const char* name : {"AllocNodes", "NNodes", "ReqNodes"}) row[name] = std::to_string(nodes);
  for (const char* name : {"AllocCPUS", "NCPUS", "ReqCPUS"}) row[name] = std::to_string(cpus);
  row["CPUTime"] = formatLongSpan(elapsed * cpus);
  row["CPUTimeRAW"] = std::to_string(seconds * cpus);
  row["Elapsed"] = formatLongSpan(elapsed);
  row["ElapsedRaw"] = std::to_string(seconds);
}

Row accountingRow(BatchClient& client, const JobLine& line) {
  const JobDescription& job = line.job.description;
  const Element& element = line.element;
  const Duration elapsed = line.elapsed(client.now());
  const bool cancelled =
      element.state == JobState::cancelled || element.state == JobState::completing;
  Row row{
      {"Account", job.account},
      {"Cluster", std::string(clusterName)},
      {"Comment", job.comment},
      {"End", timeOrUnknown(element.end)},
      {"ExitCode", fmt::format("{}:{}", element.exitCode, element.signal)},
      {"JobID", line.id()},
      {"JobIDRaw", std::to_string(element.id)},
      {"JobName", job.name},
      {"NodeList", element.start ? line.nodes(client) : "None assigned"},
      {"Partition", job.partition},
      {"QOS", job.qosName()},
      {"Reason", line.reason},
      {"ReqMem", job.mebibytes > 0 ? fmt::format("{}M", job.mebibytes) : ""},
      {"Start", timeOrUnknown(element.start)},
      {"State", cancelled ? fmt::format("CANCELLED by {}", getuid()) : stateName(element.state)},
      {"Submit", formatLocalTime(line.job.submitTime)},
      {"Timelimit", formatTimeLimit(job.minutes)},
      {"TimelimitRaw", job.minutes == noTimeLimit ? "UNLIMITED" : std::to_string(job.minutes)},
      {"User", job.user},
      {"WorkDir", job.directory}};
  setUse(row, job.nodes, line.cpus(), elapsed);
  row["ReqCPUS"] = std::to_string(job.cpuCount());
  if (!element.start) row["AllocNodes"] = "0";
  return row;
}

/// The script, or the program of an `srun`, as far as the task tells of it.
StepRecord wholeTaskAsStep(const JobLine& line) {
  const JobDescription& job = line.job.description;
  const Element& element = line.element;
  const bool script = job.submitter != Submitter::srun;
  const bool killed = element.state == JobState::cancelled || element.state == JobState::timeout;
  StepRecord step{.id = script ? batchStep : 0,
                  .tasks = script ? 1 : job.taskCount(),
                  .exitCode = element.exitCode,
                  .signal = killed ? SIGKILL : element.signal,
                  .name = script ? "batch" : job.name};
  const std::vector<int> cpus = job.cpusOnNodes();
  for (int node = 0; node < (script ? 1 : job.nodes); ++node) step.cpus[node] = cpus[node];
  return step;
}

std::vector<StepRecord> stepsToList(BatchClient& client, const JobLine& line) {
  std::vector<StepRecord> steps = stepsOf(client, line.job, line.element);
  // Steps that were still running when Batch killed the task count as killed.
  for (StepRecord& step : steps) {
    if (step.id != batchStep && !step.end && line.element.finished()) step.signal = SIGKILL;
  }
  StepRecord whole = wholeTaskAsStep(line);
  if (steps.empty() || steps.front().id != whole.id) {
    steps.insert(steps.begin(), whole);
  } else if (whole.id == batchStep) {
    whole.exitCode = steps.front().exitCode;
    whole.signal = steps.front().signal;
    steps.front() = whole;
  }
  return steps;
}

Row stepRow(Row row, const JobLine& line, const StepRecord& step, Time now) {
  for (const char* id : {"JobID", "JobIDRaw"})
    row[id] += step.id == batchStep ? ".batch" : fmt::format(".{}", step.id);
  for (const char* name : {"Partition", "User", "Timelimit", "TimelimitRaw", "WorkDir", "ReqMem",
                           "Reason", "Comment", "QOS"}) {
    row.erase(name);
  }
  const Words jobNodes = split(row["NodeList"], ",");
  Words nodes;
  int cpus = 0;
  for (const auto& [node, share] : step.cpus) {
    if (node < std::ssize(jobNodes)) nodes.push_back(jobNodes[node]);
    cpus += share;
  }
  // Steps are timed by the machine's clock, and their job by Batch's.
  const Duration all = line.elapsed(now);
  const auto within = [&](int seconds) {
    return std::min<Duration>(std::chrono::seconds(seconds), all);
  };
  const Duration start = within(step.start);
  const Duration end = step.end ? within(*step.end) : all;
  const bool ended = step.end || line.element.finished();
  const Time origin = line.element.start.value_or(now);
  setUse(row, static_cast<int>(step.cpus.size()), cpus, end - start);
  row["JobName"] = step.name;
  row["NTasks"] = std::to_string(step.tasks);
  row["NodeList"] = joined(nodes, ",");
  row["Start"] = formatLocalTime(origin + start);
  row["End"] = ended ? formatLocalTime(origin + end) : "Unknown";
  row["ExitCode"] = fmt::format("{}:{}", step.exitCode, step.signal);
  row["State"] = stateName(!ended               ? JobState::running
                           : step.signal != 0   ? JobState::cancelled
                           : step.exitCode != 0 ? JobState::failed
                                                : JobState::completed);
  return row;
}

/// Whether the filter wants this step's line or, with no `step`, the job's own line.
bool isAskedFor(const JobFilter& filter, const JobLine& line, std::optional<int> step) {
  return filter.ids.empty() || line.gathered ||
         std::ranges::any_of(filter.ids, [&](const JobId& id) {
           return names(id, line.job, line.element) && (!id.step || id.step == step);
         });
}

Time windowEdge(const Arguments& arguments, std::string_view option, Time now, Time usual) {
  const auto text = arguments.find(option);
  const auto time = text ? parseLocalTime(*text, now) : usual;
  if (!time) throw Refusal(fmt::format("Invalid time specification: {}", *text));
  return *time;
}

}  // namespace

int sacct(const Voice& voice, const Words& words) {
  const Arguments arguments = parseQueryArguments(
      voice, words,
      "M,clusters= A,accounts= L,allclusters X,allocations a,allusers b,brief delimiter= "
      "D,duplicates "
      "E,endtime= fields= o,format= h,help e,helpformat j,jobs= local name= noconvert n,noheader "
      "p,parsable P,parsable2 r,partition= S,starttime= s,state= u,user=",
      "x,associations= c,completion C,constraints= federation F,flags= g,group= l,long "
      "I,ncpus= i,nnodes= N,nodelist= q,qos= R,reason= T,truncate units= W,wckeys=");
  if (answerHelp(voice, arguments)) return 0;
  if (arguments.has("helpformat")) {
    for (const AccountingField& field : accountingFields)
      writeOutput(fmt::format("{}\n", field.name));
    return 0;
  }
  if (!arguments.operands.empty())
    throw Refusal("Unknown arguments: " + arguments.operands.front());
  JobFilter filter(arguments);
  for (const Option& option : arguments.options) {
    if (option.name == "jobs") filter.addIds(option.value, "Bad job/step specified: ");
  }
  const std::vector<AccountingField> fields = chooseFields(arguments);

  BatchClient client;
  catchUp(client);
  const Time from = windowEdge(arguments, "starttime", client.now(), Time::min());
  const Time until = windowEdge(arguments, "endtime", client.now(), never);
  const JobSelection selection = selectJobs(client, filter);
  std::vector<Row> rows;
  for (const JobLine& line : linesOf(client, selection.jobs, true)) {
    if (line.element.end.value_or(never) < from ||
        std::chrono::floor<std::chrono::seconds>(line.job.submitTime) > until) {
      continue;
    }
    const Row row = accountingRow(client, line);
    const bool withSteps = !arguments.has("allocations");
    if (!withSteps || isAskedFor(filter, line, std::nullopt)) rows.push_back(row);
    if (!withSteps || !line.element.start) continue;
    for (const StepRecord& step : stepsToList(client, line)) {
      if (isAskedFor(filter, line, step.id)) rows.push_back(stepRow(row, line, step, client.now()));
    }
  }
  writeOutput(formatAccounting(arguments, fields, rows));
  return 0;
}

}  // namespace batchite::hpc
