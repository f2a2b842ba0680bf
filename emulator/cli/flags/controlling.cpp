#include <optional>

#include <CLI/CLI.hpp>

#include "emulator/cli/control_commands.hpp"
#include "emulator/cli/flags/flags.hpp"
#include "emulator/cli/quota.hpp"
#include "emulator/cli/snapshot.hpp"
#include "emulator/cli/status.hpp"
#include "emulator/cli/task_logs.hpp"
#include "emulator/cli/why.hpp"

namespace batchite::cli {
namespace {

constexpr const char* faultExamples = R"(Kinds:
  of nodes     preempt, unusable, lose
  of pools     failAllocation, delayAllocation, capacity, failStartTask
  of requests  error, latency, drop

Examples:
  batchite fault preempt --pool spot --count 2
  batchite fault preempt --rate-per-hour 0.1 --for P1D
  batchite fault capacity --cores 16 --for PT1H
  batchite fault error --status 429 --operation 'Task_*' --count 3
  batchite fault list
  batchite fault remove all)";

constexpr const char* eventsExamples = R"(Columns: kind, owner, id, event, detail.

Example:
  batchite events --follow kind=task 'detail=Failure*')";

constexpr const char* requestsExamples = R"(Columns: method, target, operation, status, error.

Example:
  batchite requests --json 'status=4*')";

constexpr const char* whyExamples = R"(With no job or pool, it explains all that is stuck.

Examples:
  batchite why render
  batchite why render/frame-7
  batchite why --pool spot)";

void addFaultFlags(CLI::App& command, FaultArguments& arguments) {
  const auto add = [&](auto& values, const auto&... flag) {
    addKeyedFlag(command, values, flag...);
  };
  auto& [port, action, id, texts, numbers, afterWrite] = arguments;
  command.add_option("KIND", action, "The kind to add; or list, or remove")
      ->type_name("")
      ->required();
  command.add_option("ID", id, "The one to remove, or all")->type_name("");
  addPortFlag(command, port);
  add(texts, "--pool", "pool", "GLOB", "Only these pools");
  add(texts, "--vm-size", "vmSize", "GLOB", "Only pools of these sizes");
  add(texts, "--node", "node", "GLOB", "Only these nodes");
  add(texts, "--operation", "operation", "GLOB", "Only these operations, such as Job_Add");
  add(texts, "--path", "path", "GLOB", "Only requests for these paths");
  add(texts, "--at", "at", "ISO8601", "When it starts (default now)");
  add(texts, "--after", "after", "DURATION", "The same, from now");
  add(texts, "--until", "until", "ISO8601", "When it ends");
  add(texts, "--for", "for", "DURATION", "The same, from its start");
  add(numbers, "--count", "count", "N", "How often it strikes (default 1, if it has no end)");
  add(numbers, "--probability", "probability", "P", "The share of occasions that it strikes");
  add(numbers, "--rate-per-hour", "ratePerHour", "X", "Strikes for each hour of each node");
  add(texts, "--restore-after", "restoreAfter", "DURATION|never", "When the node comes back");
  add(texts, "--delay", "delay", "DURATION", "For delayAllocation and latency");
  add(numbers, "--cores", "cores", "N", "For capacity: all that the region has");
  add(numbers, "--exit-code", "exitCode", "N", "For failStartTask (default 1)");
  add(numbers, "--status", "status", "429|500|503", "For error (default 503)");
  add(texts, "--retry-after", "retryAfter", "DURATION", "For error (default PT1S)");
  command.add_flag("--after-write", afterWrite, "For error and drop: carry the request out first");
}

void addLogFlags(CLI::App& command, LogArguments& arguments) {
  command.add_option("COLUMN=GLOB", arguments.matches, "Only entries that match")->type_name("");
  addPortFlag(command, arguments.port);
  command.add_flag("-f,--follow", arguments.follow, "Go on printing new entries");
  command.add_flag("--json", arguments.json, "One line of JSON for each");
}

void addWaitFlags(CLI::App& command, WaitArguments& arguments) {
  addPortFlag(command, arguments.port);
  addKeyedFlag(command, arguments.texts, "--job", "job", "ID", "Only this job");
  addKeyedFlag(command, arguments.texts, "--pool", "pool", "ID", "Only this pool and its jobs");
  addKeyedFlag(command, arguments.texts, "--timeout", "timeout", "DURATION", "(default PT30S)");
}

void addWhyFlags(CLI::App& command, WhyArguments& arguments) {
  auto* subject = command.add_option("JOB[/TASK]", arguments.subject, "A job, or one of its tasks");
  command.add_option("--pool", arguments.pool, "A pool")
      ->type_name("ID")
      ->excludes(subject->type_name(""));
  addPortFlag(command, arguments.port);
  command.add_flag("--json", arguments.json, "One line of JSON");
}

void addStatusFlags(CLI::App& command, StatusArguments& arguments) {
  addPortFlag(command, arguments.port);
  command.add_flag("-w,--watch", arguments.watch, "Go on printing it as it changes");
  command.add_flag("--json", arguments.json, "One line of JSON each time");
}

void addTaskLogFlags(CLI::App& command, TaskLogArguments& arguments) {
  command.add_option("JOB/TASK", arguments.task, "The task")->type_name("")->required();
  addPortFlag(command, arguments.port);
  command.add_flag("-f,--follow", arguments.follow, "Go on until the task completes");
}

void addOnlyPortFlag(CLI::App& command, std::optional<int>& port) {
  addPortFlag(command, port);
}

void addAdvanceFlags(CLI::App& command, AdvanceArguments& arguments) {
  command.add_option("DURATION", arguments.by, "Such as PT5M or P1D")->type_name("")->required();
  addPortFlag(command, arguments.port);
}

void addQuotaFlags(CLI::App& command, QuotaArguments& arguments) {
  addPortFlag(command, arguments.port);
  command.add_flag("--json", arguments.json, "One line of JSON");
}

void addSnapshotFlags(CLI::App& command, SnapshotArguments& arguments) {
  command.add_option("ACTION", arguments.action, "save or restore")->type_name("")->required();
  command.add_option("FILE", arguments.file, "The snapshot")->type_name("")->required();
  addPortFlag(command, arguments.port);
}

}  // namespace

void addControlCommands(CLI::App& app, CommandTable& table) {
  table.add(
      app.add_subcommand("fault", "Order a failure in a running emulator")->footer(faultExamples),
      addFaultFlags, manageFaults);
  table.add(app.add_subcommand("events", "Print what has happened")->footer(eventsExamples),
            addLogFlags,
            [](const LogArguments& arguments) { return printLog("events", arguments); });
  table.add(
      app.add_subcommand("requests", "Print what clients have sent")->footer(requestsExamples),
      addLogFlags, [](const LogArguments& arguments) { return printLog("requests", arguments); });
  table.add(app.add_subcommand("wait", "Wait until a running emulator is at rest"), addWaitFlags,
            waitForRest);
  table.add(app.add_subcommand("why", "Explain what a job, task or pool is waiting for")
                ->footer(whyExamples),
            addWhyFlags, printWhy);
  table.add(app.add_subcommand("status", "Print pools, nodes, jobs and quota"), addStatusFlags,
            printStatus);
  table.add(app.add_subcommand("logs", "Print a task's stdout and stderr"), addTaskLogFlags,
            printTaskLogs);
  table.add(app.add_subcommand("dashboard", "Print the link to the dashboard"), addOnlyPortFlag,
            printDashboardLink);
  table.add(app.add_subcommand("advance", "Move a running emulator's clock"), addAdvanceFlags,
            advanceClock);
  table.add(app.add_subcommand("reset", "Kill all tasks, and go back to the state at start"),
            addOnlyPortFlag, resetEmulator);
}

void addAccountCommands(CLI::App& app, CommandTable& table) {
  table.add(app.add_subcommand("quota", "Print the cores, pools and jobs used and left"),
            addQuotaFlags, printQuota);
  table.add(app.add_subcommand("snapshot", "Save or restore the whole state"), addSnapshotFlags,
            manageSnapshot);
}

}  // namespace batchite::cli
