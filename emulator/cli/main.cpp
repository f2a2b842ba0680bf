#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include "batchite/emulator.hpp"
#include "emulator/cli/child.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/control_commands.hpp"
#include "emulator/cli/formula_check.hpp"
#include "emulator/cli/quota.hpp"
#include "emulator/cli/simulate.hpp"
#include "emulator/cli/snapshot.hpp"
#include "emulator/cli/status.hpp"
#include "emulator/cli/task_logs.hpp"
#include "emulator/cli/why.hpp"
#include "hpc/hpc.hpp"

namespace batchite::cli {
namespace {

constexpr int exitFailure = 1;
constexpr int exitBadArguments = 2;

constexpr const char* programExamples = R"x(Examples:
  batchite exec -- pytest          Run tests against an emulator of their own
  batchite serve                   Keep one running on port 10100
  eval "$(batchite env)"           Point this shell's clients at it
  batchite why render/frame-7      Ask why a task has not run
  batchite fault preempt           Take a Spot node away
  batchite simulate pilot.json     Compare pools on a workload
  batchite formula check pool.txt  Try an autoscale formula

For Slurm, PBS and LSF scripts, each with its own --help:
  sbatch, srun, squeue, sinfo, sacct, scancel, scontrol, qsub, bsub, and links)x";

constexpr const char* serveExamples = R"(Examples:
  batchite serve
  batchite serve --port 0 --json
  batchite serve --clock manual --timing realistic --tasks simulated
  batchite serve --config batchite.json)";

constexpr const char* execExamples = R"(The command and its arguments follow --.

Examples:
  batchite exec -- python submit_job.py
  batchite exec --tasks simulated --seed 7 -- mvn test)";

constexpr const char* envExamples = R"x(Example:
  eval "$(batchite env --port 10100)")x";

constexpr const char* formulaExamples = R"(Example:
  batchite formula check pool.txt --metric PendingTasks=0,4,12 --target-dedicated 2)";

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

constexpr const char* simulateExamples = R"(The smallest scenario:
  {"workloads": [{"name": "cases", "count": 100, "duration": "PT20M"}],
   "variants": [{"name": "ten", "vmSize": "Standard_D4s_v5", "dedicatedNodes": 10}]}

Examples:
  batchite simulate pilot.json         Writes pilot.record.json and pilot.html
  batchite simulate pilot.record.json  Runs it again, and compares the results)";

void addPortFlag(CLI::App& command, std::optional<int>& port,
                 const char* usual = "the emulator in BATCHITE_ENDPOINT, or 10100") {
  command.add_option("--port", port, std::string("The port it serves on (default ") + usual + ")")
      ->type_name("N");
}

/// Keeps the flag's value in `values`, under the name that it has in JSON.
template <class Values>
CLI::Option* addKeyedFlag(CLI::App& command, Values& values, const char* flag, const char* key,
                          const char* form, const std::string& help) {
  using Value = Values::mapped_type;
  const auto store = [&values, key](const Value& value) { values[key] = value; };
  return command.add_option_function<Value>(flag, store, help)->type_name(form);
}

/// Values stay text here: the config file's parser is the only one that judges them.
void addLaunchFlags(CLI::App& command, LaunchArguments& arguments, const std::string& usualPort,
                    const std::string& usualLogLevel) {
  const auto add = [&](auto& values, const auto&... flag) {
    return addKeyedFlag(command, values, flag...);
  };
  auto& [texts, numbers, lists, switches, configFile, json] = arguments;
  add(texts, "--host", "host", "ADDRESS", "Where to listen (default 127.0.0.1)");
  add(numbers, "--port", "port", "N", "The port; 0 picks a free one (default " + usualPort + ")");
  add(texts, "--account", "account", "NAME", "The account's name (default batchite)");
  add(texts, "--subscription", "subscription", "ID",
      "The account's subscription (default all zeros)");
  add(texts, "--resource-group", "resourceGroup", "NAME", "Its resource group (default batchite)");
  add(texts, "--key", "key", "BASE64", "The account's key (default BATCHITE_KEY, or random)");
  add(texts, "--auth", "auth", "strict|none", "none asks for no credential (default strict)");
  add(lists, "--allow-host", "allowHost", "NAME", "Another name that clients may use; repeatable")
      ->allow_extra_args(false);
  command.add_flag_callback(
      "--intercept", [&arguments] { arguments.switches["intercept"] = true; },
      "Answer for Azure's host names, as the HTTPS proxy");
  add(texts, "--tls-certificate", "tlsCertificate", "FILE",
      "Your own, in PEM (default a local CA's)");
  add(texts, "--tls-key", "tlsKey", "FILE", "Its private key, in PEM");
  add(texts, "--tls-folder", "tlsFolder", "DIR", "Where the local CA is kept between runs");
  add(texts, "--token-lifetime", "tokenLifetime", "DURATION",
      "How long tokens last (default PT1H)");
  add(texts, "--clock", "clock", "skip|real|manual", "How time passes (default skip)");
  add(numbers, "--speed", "speed", "X", "How much faster the real clock runs (default 1)");
  add(texts, "--start-time", "startTime", "ISO8601", "The clock's first reading (default now)");
  add(texts, "--timing", "timing", "instant|realistic", "How long changes take (default instant)");
  add(texts, "--tasks", "tasks", "process|simulated", "Whether commands run (default process)");
  add(texts, "--admin-start-tasks", "adminStartTasks", "simulate|run",
      "For start tasks that ask for admin (default simulate)");
  add(lists, "--pass-env", "passEnv", "NAME", "A variable that tasks inherit; repeatable")
      ->allow_extra_args(false);
  command.add_flag_callback(
      "--no-cmd-shim", [&arguments] { arguments.switches["cmdShim"] = false; },
      "Do not run `cmd /c X` with sh");
  add(numbers, "--max-processes", "maxProcesses", "N",
      "Tasks whose commands run at once (default 128, or twice the cores)");
  command.add_flag_callback(
      "--isolate", [&arguments] { arguments.switches["isolate"] = true; },
      "Give each node its own folders and host name, through bubblewrap");
  add(texts, "--containers", "containers", "engine|host",
      "Where container tasks run (default engine)");
  add(texts, "--container-engine", "containerEngine", "PROGRAM",
      "Runs container tasks (default docker, or else podman)");
  add(texts, "--storage", "storage", "CONNECTION_STRING", "The storage account to link");
  command.add_flag_callback(
      "--azurite", [&arguments] { arguments.switches["azurite"] = true; },
      "Start an installed Azurite, and link that");
  add(texts, "--storage-name", "storageName", "NAME",
      "Send NAME.blob.core.windows.net to the linked account");
  add(texts, "--transfer-timeout", "transferTimeout", "DURATION",
      "How long a file's server may be silent (default PT1M)");
  add(texts, "--images", "images", "any|strict", "strict refuses unlisted images (default any)");
  add(texts, "--data", "data", "DIR", "Keep the state there (default in memory)");
  add(texts, "--snapshot", "snapshot", "FILE", "Start from this snapshot, and reset to it");
  add(numbers, "--seed", "seed", "N", "Decides ids and other random choices (default 0)");
  add(texts, "--log-level", "logLevel", "LEVEL",
      "debug, info, warning, error or off (default " + usualLogLevel + ")");
  command.add_option("--config", configFile, "Options in JSON; flags win")->type_name("FILE");
  command.add_flag("--json", json, "Print the endpoint and credentials as one line of JSON");
}

void addFormulaFlags(CLI::App& command, FormulaCheckArguments& arguments) {
  command.add_option("FILE", arguments.file, "The formula; - is standard input")
      ->type_name("")
      ->required();
  command.add_option("--metric", arguments.metrics, "Its newest samples, oldest first; repeatable")
      ->type_name("NAME=V[,V...]")
      ->allow_extra_args(false);
  command.add_option("--time", arguments.time, "When it is evaluated (default now)")
      ->type_name("ISO8601");
  command.add_option("--history", arguments.history, "How long samples go back (default PT1H)")
      ->type_name("DURATION");
  command
      .add_option("--target-dedicated", arguments.targetDedicated, "The target before (default 0)")
      ->type_name("N");
  command
      .add_option("--target-low-priority", arguments.targetLowPriority, "The same, for Spot nodes")
      ->type_name("N");
}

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

void addSnapshotFlags(CLI::App& command, SnapshotArguments& arguments) {
  command.add_option("ACTION", arguments.action, "save or restore")->type_name("")->required();
  command.add_option("FILE", arguments.file, "The snapshot")->type_name("")->required();
  addPortFlag(command, arguments.port);
}

void addResultFlags(CLI::App& command, ResultFiles& files, const std::string& stem) {
  command
      .add_option("--record", files.record, "The JSON record (default " + stem + ".record.json)")
      ->type_name("FILE");
  command.add_option("--page", files.page, "The page with plots (default " + stem + ".html)")
      ->type_name("FILE");
}

void addSimulateFlags(CLI::App& command, SimulateArguments& arguments) {
  command.add_option("SCENARIO", arguments.file, "A scenario, or the record of an earlier run")
      ->type_name("")
      ->required();
  command.add_option("--seed", arguments.seed, "In place of the scenario's")->type_name("N");
  addResultFlags(command, arguments.output, "NAME");
}

void addReportFlags(CLI::App& command, ReportArguments& arguments) {
  addPortFlag(command, arguments.port);
  command.add_option("--prices", arguments.pricesFile, "Your prices, in JSON as in a scenario")
      ->type_name("FILE");
  command.add_option("--label", arguments.labels, "For the record to carry; repeatable")
      ->type_name("NAME=TEXT")
      ->allow_extra_args(false);
  addResultFlags(command, arguments.output, "report");
}

/// Takes `-- COMMAND...` off the end, because CLI11 would rewrite words such as `[a,b]`.
std::vector<std::string> takeCommand(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || words.front() != "exec") return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

int runCommandLine(std::vector<std::string> words) {
  LaunchArguments serveArguments;
  ExecArguments execArguments{.command = takeCommand(words)};
  LaunchArguments childArguments;
  EnvArguments envArguments;
  FaultArguments faultArguments;
  LogArguments logArguments;
  WaitArguments waitArguments;
  WhyArguments whyArguments;
  StatusArguments statusArguments;
  TaskLogArguments taskLogArguments;
  AdvanceArguments advanceArguments;
  SimulateArguments simulateArguments;
  ReportArguments reportArguments;
  QuotaArguments quotaArguments;
  SnapshotArguments snapshotArguments;
  FormulaCheckArguments formulaArguments;

  CLI::App app("A local Azure Batch.", "batchite");
  app.set_version_flag("--version", "batchite " + std::string(version()));
  app.require_subcommand(0, 1)->footer(programExamples);
  app.get_formatter()->column_width(36);
  auto* serveCommand = app.add_subcommand("serve", "Run an emulator until Ctrl-C");
  addLaunchFlags(*serveCommand->footer(serveExamples), serveArguments, std::to_string(defaultPort),
                 "info");
  auto* execCommand = app.add_subcommand("exec", "Run a command against an emulator of its own");
  addLaunchFlags(*execCommand->footer(execExamples), execArguments.launch, "0", "warning");
  auto* childCommand = app.add_subcommand("child", "Run an emulator until standard input closes");
  childCommand->footer("For fixtures. Standard input begins with options in JSON, and a NUL.")
      ->add_option("--config", childArguments.configFile, "More options; standard input's win")
      ->type_name("FILE");
  auto* envCommand = app.add_subcommand("env", "Print shell exports for a running emulator");
  addPortFlag(*envCommand->footer(envExamples), envArguments.port, "10100");
  auto* faultCommand = app.add_subcommand("fault", "Order a failure in a running emulator");
  addFaultFlags(*faultCommand->footer(faultExamples), faultArguments);
  auto* eventsCommand = app.add_subcommand("events", "Print what has happened");
  addLogFlags(*eventsCommand->footer(eventsExamples), logArguments);
  auto* requestsCommand = app.add_subcommand("requests", "Print what clients have sent");
  addLogFlags(*requestsCommand->footer(requestsExamples), logArguments);
  auto* waitCommand = app.add_subcommand("wait", "Wait until a running emulator is at rest");
  addWaitFlags(*waitCommand, waitArguments);
  auto* whyCommand = app.add_subcommand("why", "Explain what a job, task or pool is waiting for");
  addWhyFlags(*whyCommand->footer(whyExamples), whyArguments);
  auto* statusCommand = app.add_subcommand("status", "Print pools, nodes, jobs and quota");
  addStatusFlags(*statusCommand, statusArguments);
  auto* logsCommand = app.add_subcommand("logs", "Print a task's stdout and stderr");
  addTaskLogFlags(*logsCommand, taskLogArguments);
  auto* dashboardCommand = app.add_subcommand("dashboard", "Print the link to the dashboard");
  addPortFlag(*dashboardCommand, statusArguments.port);
  auto* advanceCommand = app.add_subcommand("advance", "Move a running emulator's clock");
  advanceCommand->add_option("DURATION", advanceArguments.by, "Such as PT5M or P1D")
      ->type_name("")
      ->required();
  addPortFlag(*advanceCommand, advanceArguments.port);
  auto* simulateCommand = app.add_subcommand("simulate", "Compare pools on a described workload");
  addSimulateFlags(*simulateCommand->footer(simulateExamples), simulateArguments);
  auto* reportCommand = app.add_subcommand("report", "Compare the pools of a running emulator");
  addReportFlags(*reportCommand, reportArguments);
  auto* quotaCommand = app.add_subcommand("quota", "Print the cores, pools and jobs used and left");
  addPortFlag(*quotaCommand, quotaArguments.port);
  quotaCommand->add_flag("--json", quotaArguments.json, "One line of JSON");
  auto* snapshotCommand = app.add_subcommand("snapshot", "Save or restore the whole state");
  addSnapshotFlags(*snapshotCommand, snapshotArguments);
  auto* formulaCommand = app.add_subcommand("formula", "Work with autoscale formulas");
  formulaCommand->require_subcommand(1)->footer(formulaExamples);
  auto* checkCommand = formulaCommand->add_subcommand("check", "Check and evaluate a formula");
  addFormulaFlags(*checkCommand, formulaArguments);

  try {
    std::ranges::reverse(words);  // CLI11 takes them from the back.
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what() +
                                std::string(execCommand->parsed()
                                                ? "; use: batchite exec [OPTIONS] -- COMMAND..."
                                                : "; see --help"));
  }
  if (serveCommand->parsed()) return serve(serveArguments);
  if (execCommand->parsed()) return exec(execArguments);
  if (childCommand->parsed()) return serveParent(childArguments);
  if (envCommand->parsed()) return printEnv(envArguments);
  if (faultCommand->parsed()) return manageFaults(faultArguments);
  if (eventsCommand->parsed()) return printLog("events", logArguments);
  if (requestsCommand->parsed()) return printLog("requests", logArguments);
  if (waitCommand->parsed()) return waitForRest(waitArguments);
  if (whyCommand->parsed()) return printWhy(whyArguments);
  if (statusCommand->parsed()) return printStatus(statusArguments);
  if (logsCommand->parsed()) return printTaskLogs(taskLogArguments);
  if (dashboardCommand->parsed()) return printDashboardLink(statusArguments.port);
  if (advanceCommand->parsed()) return advanceClock(advanceArguments);
  if (simulateCommand->parsed()) return simulate(simulateArguments);
  if (reportCommand->parsed()) return report(reportArguments);
  if (quotaCommand->parsed()) return printQuota(quotaArguments);
  if (snapshotCommand->parsed()) return manageSnapshot(snapshotArguments);
  if (checkCommand->parsed()) return checkFormula(formulaArguments);
  printNow(app.help());
  return exitBadArguments;
}

}  // namespace
}  // namespace batchite::cli

int main(int argc, char** argv) {
  namespace cli = batchite::cli;
  try {
    if (const auto exitCode = batchite::hpc::runIfNamed({argv, argv + argc})) return *exitCode;
    return cli::runCommandLine({argv + 1, argv + argc});
  } catch (const std::invalid_argument& error) {
    cli::complain(error.what());
    return cli::exitBadArguments;
  } catch (const std::exception& error) {
    cli::complain(error.what());
    return cli::exitFailure;
  }
}
