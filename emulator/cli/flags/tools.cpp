#include <string>

#include <CLI/CLI.hpp>

#include "emulator/cli/flags/flags.hpp"
#include "emulator/cli/formula_check.hpp"
#include "emulator/cli/simulate.hpp"

namespace batchite::cli {
namespace {

constexpr const char* simulateExamples = R"(The smallest scenario:
  {"workloads": [{"name": "cases", "count": 100, "duration": "PT20M"}],
   "variants": [{"name": "ten", "vmSize": "Standard_D4s_v5", "dedicatedNodes": 10}]}

Examples:
  batchite simulate pilot.json         Writes pilot.record.json and pilot.html
  batchite simulate pilot.record.json  Runs it again, and compares the results)";

constexpr const char* formulaExamples = R"(Example:
  batchite formula check pool.txt --metric PendingTasks=0,4,12 --target-dedicated 2)";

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

}  // namespace

void addComparisonCommands(CLI::App& app, CommandTable& table) {
  table.add(app.add_subcommand("simulate", "Compare pools on a described workload")
                ->footer(simulateExamples),
            addSimulateFlags, simulate);
  table.add(app.add_subcommand("report", "Compare the pools of a running emulator"), addReportFlags,
            report);
}

void addFormulaCommands(CLI::App& app, CommandTable& table) {
  CLI::App* formula = app.add_subcommand("formula", "Work with autoscale formulas");
  formula->require_subcommand(1)->footer(formulaExamples);
  table.add(formula->add_subcommand("check", "Check and evaluate a formula"), addFormulaFlags,
            checkFormula);
}

}  // namespace batchite::cli
