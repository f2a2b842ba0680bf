#include <array>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "batchite/emulator.hpp"
#include "emulator/cli/commands.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/nodes/advice.hpp"
#include "emulator/nodes/node_kind.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::cli {
namespace {

constexpr const char* doctorFooter =
    "It runs tasks on a node of its own, and exits with 0 if they run with the default options.";

/// An emulator with the default options and one node. What it finds holds for any other.
class TrialNode {
 public:
  TrialNode() {
    add("/pools", nlohmann::json::parse(R"({
      "id": "doctor", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 1,
      "virtualMachineConfiguration": {
        "nodeAgentSKUId": "batch.node.ubuntu 24.04",
        "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
      }})"));
    add("/jobs", {{"id", "doctor"}, {"poolInfo", {{"poolId", "doctor"}}}});
  }

  /// Runs a task with that elevation. Returns what went wrong, or nothing.
  std::string troubleOf(const std::string& elevation, const std::string& commandLine) {
    add("/jobs/doctor/tasks", {{"id", elevation},
                               {"commandLine", commandLine},
                               {"userIdentity", {{"autoUser", {{"elevationLevel", elevation}}}}}});
    emulator_.waitUntilAtRest(std::chrono::minutes(1));
    const nlohmann::json why = nlohmann::json::parse(
        send({"GET", "/_batchite/why?job=doctor&task=" + elevation}))["value"][0];
    if (why.at("code") == "Succeeded") return "";
    std::string cure = why.value("cure", "");
    if (cure.starts_with(emulator::readOnlySystem)) return cure;
    return std::string(trimmed(why.value("cause", "") + ' ' + why.value("stderr", "")));
  }

 private:
  std::string send(const Request& request) {
    const Response response = emulator_.send(request);
    if (response.status >= 400) throw std::runtime_error("the trial failed: " + response.body);
    return response.body;
  }

  void add(const std::string& path, const nlohmann::json& body) {
    send({"POST",
          path + "?api-version=2024-07-01.20.0",
          body.dump(),
          {{"Content-Type", "application/json; odata=minimalmetadata"}}});
  }

  Emulator emulator_{R"({"logLevel": "off"})"};
};

void printFinding(std::string_view subject, std::string_view finding, std::string_view more = {}) {
  printNow(fmt::format("{:<12}{}\n", subject, printable(finding)));
  if (!more.empty()) printNow(fmt::format("{:<12}{}\n", "", printable(more)));
}

/// Returns whether tasks run.
bool examineNodes() {
  const emulator::Abilities& allowed = emulator::abilities();
  const bool isMachine = emulator::usualKind({}) == scheduler::NodeKind::machine;
  const std::string noMachine = fmt::format("Machine nodes cannot be had, because {}. {}",
                                            allowed.noMachines, emulator::howToAllowMachines());
  TrialNode node;
  if (const std::string trouble = node.troubleOf("nonadmin", "touch tried"); !trouble.empty()) {
    if (isMachine || allowed.noConfinement.empty()) {
      printFinding("Nodes", "none: a trial task failed.", trouble);
    } else {
      printFinding("Nodes", "none: real tasks are refused until you use `--nodes host`.",
                   noMachine);
      printFinding("", fmt::format("Nor can confined ones, because {}.", allowed.noConfinement));
    }
    return false;
  }
  if (!isMachine) {
    printFinding("Nodes", "confined: tasks run, and can write only their own folders.", noMachine);
    printFinding("System", "read-only: `admin` is root only on a machine node.");
    return true;
  }
  printFinding("Nodes", "machine: each has its own users, host name and disks.");
  const std::string trouble = node.troubleOf("admin", "mkdir /usr/batchite-doctor");
  printFinding("System",
               trouble.empty() ? "changeable: `admin` can install software on its node."
                               : "read-only: `admin` cannot install software.",
               trouble);
  return true;
}

enum class EngineState : std::uint8_t { answers, isSilent, isMissing };

/// Asks what a container task asks of an engine before it chooses one.
EngineState stateOfEngine(const char* program) {
  constexpr int notFound = 127;
  std::array<const char*, 6> words{"timeout", "20", program, "ps", "--quiet", nullptr};
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  }
  pid_t child = 0;
  int status = 0;
  const bool ran = ::posix_spawnp(&child, words[0], &streams, nullptr,
                                  const_cast<char**>(words.data()), environ) == 0 &&
                   ::waitpid(child, &status, 0) == child;
  ::posix_spawn_file_actions_destroy(&streams);
  if (!ran || WEXITSTATUS(status) == notFound) return EngineState::isMissing;
  return status == 0 ? EngineState::answers : EngineState::isSilent;
}

void examineContainers() {
  std::string cure = "Run `sudo apt install podman`.";
  for (const char* program : {"docker", "podman"}) {
    const EngineState state = stateOfEngine(program);
    if (state == EngineState::answers) {
      return printFinding("Containers", fmt::format("{}: it runs container tasks.", program));
    }
    if (state == EngineState::isSilent) {
      cure = fmt::format("{0} is installed, but does not answer: see what `{0} ps` says.", program);
    }
  }
  printFinding("Containers", "none: container tasks fail, unless you use `--containers host`.",
               cure);
}

}  // namespace

int doctor(CommandLine& line) {
  line.footer(doctorFooter);
  line.parse();
  const bool runsTasks = examineNodes();
  examineContainers();
  return runsTasks ? 0 : 1;
}

}  // namespace batchite::cli
