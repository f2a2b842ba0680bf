#include <algorithm>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "emulator/cli/child.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/flags/flags.hpp"

namespace batchite::cli {
namespace {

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

/// Values stay text here: the config file's parser is the only one that judges them.
void addLaunchFlags(CLI::App& command, LaunchArguments& arguments, const std::string& usualPort,
                    const std::string& usualLogLevel) {
  const auto add = [&](auto& values, const auto&... flag) {
    addKeyedFlag(command, values, flag...);
  };
  const auto addList = [&](const char* flag, const char* key, const char* form, const char* help) {
    using List = std::vector<std::string>;
    const auto store = [&arguments, key](const List& list) { arguments.lists[key] = list; };
    command.add_option_function<List>(flag, store, help)->type_name(form)->allow_extra_args(false);
  };
  const auto addSwitch = [&](const char* flag, const char* key, bool value, const char* help) {
    command.add_flag_callback(
        flag, [&arguments, key, value] { arguments.switches[key] = value; }, help);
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
  addList("--allow-host", "allowHost", "NAME", "Another name that clients may use; repeatable");
  addSwitch("--intercept", "intercept", true, "Answer for Azure's host names, as the HTTPS proxy");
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
  addList("--pass-env", "passEnv", "NAME", "A variable that tasks inherit; repeatable");
  addSwitch("--no-cmd-shim", "cmdShim", false, "Do not run `cmd /c X` with sh");
  add(numbers, "--max-processes", "maxProcesses", "N",
      "Tasks whose commands run at once (default 128, or twice the cores)");
  addSwitch("--isolate", "isolate", true,
            "Give each node its own folders and host name, through bubblewrap");
  add(texts, "--containers", "containers", "engine|host",
      "Where container tasks run (default engine)");
  add(texts, "--container-engine", "containerEngine", "PROGRAM",
      "Runs container tasks (default docker, or else podman)");
  add(texts, "--storage", "storage", "CONNECTION_STRING", "The storage account to link");
  addSwitch("--azurite", "azurite", true, "Start an installed Azurite, and link that");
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

void addServeFlags(CLI::App& command, LaunchArguments& arguments) {
  addLaunchFlags(command, arguments, std::to_string(defaultPort), "info");
}

void addExecFlags(CLI::App& command, LaunchArguments& arguments) {
  addLaunchFlags(command, arguments, "0", "warning");
}

void addChildFlags(CLI::App& command, LaunchArguments& arguments) {
  command.footer("For fixtures. Standard input begins with options in JSON, and a NUL.")
      ->add_option("--config", arguments.configFile, "More options; standard input's win")
      ->type_name("FILE");
}

void addEnvFlags(CLI::App& command, EnvArguments& arguments) {
  addPortFlag(command, arguments.port, "10100");
}

/// Takes `-- COMMAND...` off the end, because CLI11 would rewrite words such as `[a,b]`.
std::vector<std::string> takeCommand(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || words.front() != "exec") return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

}  // namespace

void addLaunchCommands(CLI::App& app, CommandTable& table, std::vector<std::string>& words) {
  const auto execCommand = [command = takeCommand(words)](const LaunchArguments& arguments) {
    return exec({arguments, command});
  };
  table.add(app.add_subcommand("serve", "Run an emulator until Ctrl-C")->footer(serveExamples),
            addServeFlags, serve);
  table.add(app.add_subcommand("exec", "Run a command against an emulator of its own")
                ->footer(execExamples),
            addExecFlags, execCommand);
  table.add(app.add_subcommand("child", "Run an emulator until standard input closes"),
            addChildFlags, serveParent);
  table.add(
      app.add_subcommand("env", "Print shell exports for a running emulator")->footer(envExamples),
      addEnvFlags, printEnv);
}

}  // namespace batchite::cli
