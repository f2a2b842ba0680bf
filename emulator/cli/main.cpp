#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "batchite/emulator.hpp"
#include "emulator/cli/flags/flags.hpp"
#include "emulator/cli/launch.hpp"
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

int runCommandLine(std::vector<std::string> words) {
  CLI::App app("A local Azure Batch.", "batchite");
  app.set_version_flag("--version", "batchite " + std::string(version()));
  app.require_subcommand(0, 1)->footer(programExamples);
  app.get_formatter()->column_width(36);
  CommandTable table;
  // In the order of the help.
  addLaunchCommands(app, table, words);
  addControlCommands(app, table);
  addComparisonCommands(app, table);
  addAccountCommands(app, table);
  addFormulaCommands(app, table);

  try {
    std::ranges::reverse(words);  // CLI11 takes them from the back.
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what() +
                                std::string(app.got_subcommand("exec")
                                                ? "; use: batchite exec [OPTIONS] -- COMMAND..."
                                                : "; see --help"));
  }
  if (const auto exitCode = table.runParsed()) return *exitCode;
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
