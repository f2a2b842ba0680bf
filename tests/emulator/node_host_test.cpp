#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/emulator/test_node.hpp"

namespace batchite::emulator {
namespace {

bool isRunning(pid_t process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
  return !status.empty() && status.find(") Z ") == std::string::npos;
}

/// Prints the ids of a plain child, of an orphan in its own session, and of that orphan's child.
std::string spawnThreeThen(const std::string& script) {
  return R"(sleep 600 & echo $!; (setsid sh -c "sleep 600 & echo \$!; echo \$\$; wait" &))"
         " | head -n2;" +
         script;
}

TEST_CASE("Command lines and variables reach the program as written", "[isolated]") {
  struct Case {
    std::string commandLine;
    std::string output;
    NameValues variables;
  };
  const NameValues syntax{{"V", "a  'b\" $(c); *"}};
  const std::vector<Case> cases{
      {R"(printf [%s] a\ b 'c "d"' "e 'f' \" \\ \n" '' g"h"i)",
       R"([a b][c "d"][e 'f' " \ \n][][ghi])"},
      {" \techo $HOME * | > #x\r\n", "$HOME * | > #x\n"},
      {"../../../../../shared/tool", "tool\n"},
      {"tool", "tool\n", {{"PATH", "$PATH:${AZ_BATCH_NODE_SHARED_DIR}"}}},
      {"cmd /c echo a && echo b", "a\nb\n"},
      {R"(CMD.exe /C "echo "a  b"" )", "a  b\n"},
      {"cmd /c 'echo a'", "a\n"},
      {"cmd /c echo %az_batch_account_name% 5% %NO% %", "acct 5% %NO% %\n"},
      {"cmd /c printf '%s' %V%", syntax[0].value, syntax},
      {R"(cmd /c printf '%s' "<%V%>")", '<' + syntax[0].value + '>', syntax},
      {"cmd /c printf '%s' '<%V%>'", '<' + syntax[0].value + '>', syntax},
      {R"(cmd /c set x; printf '%s' \%a#1% "$%a#1%")", "\\v$v", {{"a#1", "v"}}},
      {"printenv A",
       "2 2x $NO ${NO} $ ${ $$\n",
       {{"A", "$B ${B}x $NO ${NO} $ ${ $$"}, {"B", "1"}, {"B", "2"}}},
      {"printenv A", "$A:1:2\n", {{"A", "$A:1"}, {"A", "$A:2"}}},
      {"printenv AZ_BATCH_ACCOUNT_NAME",
       "acct:x\n",
       {{"AZ_BATCH_ACCOUNT_NAME", "$AZ_BATCH_ACCOUNT_NAME:x"}}},
  };
  TestNode node;
  node.output(node.startScript(
      R"(cd $AZ_BATCH_NODE_SHARED_DIR; printf "#!/bin/sh\necho tool" > tool; chmod +x tool)"));
  for (const auto& [commandLine, output, variables] : cases) {
    INFO(commandLine);
    CHECK(node.output(node.start({.commandLine = commandLine, .userVariables = variables})) ==
          output);
  }
}

TEST_CASE("A run ends with a code, or with a fault that names its cause", "[isolated]") {
  struct Case {
    std::string commandLine;
    std::variant<int, LaunchFault> outcome;
    std::string reason;
    NameValues variables;
  };
  NameValues doubling{{"A", "x"}};
  doubling.resize(60, {"A", "$A$A"});
  NameValues chain;
  for (int link = 0; link < 5000; ++link) {
    chain.push_back({"V" + std::to_string(link), "$V" + std::to_string(link + 1)});
  }
  const NameValues inShared{{"PATH", "$AZ_BATCH_NODE_SHARED_DIR"}};
  const std::vector<Case> cases{
      {"sh -c 'exit 3'", 3},
      {"sh -c 'kill -9 $$'", -9},
      {"sh -c no-such-program", 127},
      {"no-such-program", LaunchFault::programNotFound, "PATH"},
      {"./no-such-program", LaunchFault::programNotFound, "does not exist"},
      {"cmd /c exit 3", LaunchFault::programNotFound, "cmd"},
      {"crlf", LaunchFault::programNotFound, "CRLF", inShared},
      {"plain", LaunchFault::launchFailed, "Permission denied", inShared},
      {"text", LaunchFault::launchFailed, "format", inShared},
      {"echo 'a", LaunchFault::launchFailed, "never closed"},
      {"echo a\\", LaunchFault::launchFailed, "backslash"},
      {" ", LaunchFault::launchFailed, "no program"},
      {std::string("echo \0", 6), LaunchFault::launchFailed, "NUL"},
      {"echo " + std::string(900'000, 'x'), LaunchFault::launchFailed, "too long"},
      {"true", LaunchFault::launchFailed, "itself", {{"A", "$B"}, {"B", "$A"}}},
      {"true", LaunchFault::launchFailed, "128 KiB", doubling},
      {"true", LaunchFault::launchFailed, "deep", chain},
      {"true", LaunchFault::launchFailed, "NUL", {{"A", std::string(1, '\0')}}},
      {"true", LaunchFault::launchFailed, "'='", {{"A=B", ""}}},
  };
  TestNode node({.cmdShim = false});
  node.output(node.startScript(R"(cd $AZ_BATCH_NODE_SHARED_DIR; printf "#!/bin/sh\r\n" > crlf;)"
                               "echo true | tee plain > text; chmod +x crlf text"));
  for (const auto& [commandLine, outcome, reason, variables] : cases) {
    const ProcessEnded ended =
        node.await(node.start({.commandLine = commandLine, .userVariables = variables}));
    INFO(commandLine.substr(0, 40) << ": " << ended.reason);
    CHECK(ended.outcome == outcome);
    CHECK(ended.reason.find(reason) != std::string::npos);
    CHECK(node.list(taskPath(ended.run)) == Names{"certs", "stderr.txt", "stdout.txt", "wd"});
  }
}

TEST_CASE("A task gets Azure's variables and no others", "[isolated]") {
  const NodeKind kind = GENERATE(NodeKind::host, usualKind({}));
  TestNode node({.kind = kind});
  const std::string root = kind == NodeKind::machine ? "/mnt/batch/tasks" : node.scratch() / "disk";
  const RunId run = node.start({.preparationPath = "prep",
                                .commandLine = "env",
                                .serviceVariables = {{"AZ_BATCH_JOB_ID", "$PATH"}},
                                .userVariables = {{"JOB", "$AZ_BATCH_JOB_ID"}}});
  const std::string task = root + '/' + taskPath(run);
  const std::string path = "/usr/bin:/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin:" + root +
                           "/shared:" + task + "/wd";
  std::string expected;
  for (const std::string& line :
       Names{"AZ_BATCH_ACCOUNT_NAME=acct", "AZ_BATCH_ACCOUNT_URL=http://acct",
             "AZ_BATCH_CERTIFICATES_DIR=" + task + "/certs", "AZ_BATCH_JOB_ID=$PATH",
             "AZ_BATCH_JOB_PREP_DIR=" + root + "/prep",
             "AZ_BATCH_JOB_PREP_WORKING_DIR=" + root + "/prep/wd",
             "AZ_BATCH_NODE_MOUNTS_DIR=" + root + "/fsmounts", "AZ_BATCH_NODE_ROOT_DIR=" + root,
             "AZ_BATCH_NODE_SHARED_DIR=" + root + "/shared",
             "AZ_BATCH_NODE_STARTUP_DIR=" + root + "/startup",
             "AZ_BATCH_NODE_STARTUP_WORKING_DIR=" + root + "/startup/wd",
             "AZ_BATCH_TASK_DIR=" + task, "AZ_BATCH_TASK_WORKING_DIR=" + task + "/wd",
             "HOME=" + task + "/wd", "JOB=$PATH", "PATH=" + path}) {
    expected.append(line).push_back('\n');
  }
  CHECK(node.output(run) == expected);

  node.output(node.start({.os = OperatingSystem::windows,
                          .commandLine = "sh -c '! printenv AZ_BATCH_CERTIFICATES_DIR'"}));
  CHECK(node.warnings.empty());
}

TEST_CASE("A task inherits nothing of the host program's state", "[isolated]") {
  struct OddHost {
    sighandler_t onChild = std::signal(SIGCHLD, SIG_IGN);
    mode_t mask = ::umask(077);
    int inheritable = ::open("/dev/null", O_RDONLY);
    ~OddHost() {
      std::signal(SIGCHLD, onChild);
      ::umask(mask);
      ::close(inheritable);
    }
  };
  const OddHost oddHost;
  const NodeKind kind = GENERATE(NodeKind::host, usualKind({}));
  TestNode node({.kind = kind});
  CHECK(node.output(node.start({.commandLine = "grep -E ^Sig(Blk|Ign) /proc/self/status"})) ==
        "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  CHECK(node.output(node.startScript("cat; ls /proc/$$/fd; test $PWD = $HOME")) == "0\n1\n2\n");
  // Its own group and session, and no terminal.
  node.output(node.startScript(R"sh(test "$(cut -d" " -f5-7 /proc/$$/stat)" = "$$ $$ 0")sh"));
  const int policy = ::sched_getscheduler(0);
  CHECK(std::stoi(node.output(node.startScript(R"(cut -d" " -f41 /proc/$$/stat)"))) ==
        (policy == SCHED_OTHER ? SCHED_BATCH : policy));
  const RunId run =
      node.startScript("touch f; stat -c %a f ../stdout.txt . $AZ_BATCH_NODE_ROOT_DIR/..");
  // On a machine, the last is not the folder of all the disks.
  CHECK(node.output(run) ==
        (kind == NodeKind::machine ? "644\n644\n755\n755\n" : "644\n644\n755\n700\n"));
  const scheduler::ResourceUse use = node.await(run).use;
  CHECK(use.userCpu + use.kernelCpu > Duration::zero());
}

TEST_CASE("A run's processes end together", "[isolated]") {
  TestNode node(onHost);
  const RunId bystander = node.startScript(spawnThreeThen("sleep 600"));
  const std::vector<pid_t> spared = node.printedIds(bystander, 3);
  std::vector<pid_t> doomed;

  SECTION("when it is killed") {
    const RunId run = node.startScript(spawnThreeThen("sleep 600"));
    doomed = node.printedIds(run, 3);
    node.host->apply(scheduler::KillProcess{run});
    node.host->apply(scheduler::KillProcess{12345});
    node.output(node.startScript("true"));
    CHECK_FALSE(node.hasEnded(run));
  }
  SECTION("when an ordinary task exits") {
    const RunId run = node.startScript(spawnThreeThen(""));
    node.output(run);
    doomed = node.printedIds(run, 3);
  }
  SECTION("when the node of a start or preparation task goes") {
    const RunId run =
        node.startScript(spawnThreeThen(""), GENERATE(RunKind::start, RunKind::preparation));
    node.output(run);
    doomed = node.printedIds(run, 3);
    node.output(node.startScript("true"));
    CHECK(std::ranges::all_of(doomed, isRunning));
    node.host->apply(scheduler::KillProcess{run});
    node.output(node.startScript("true"));
  }
  SECTION("when its keeper is killed") {
    const RunId run = node.startScript(spawnThreeThen("kill -9 $PPID; sleep 600"));
    CHECK(node.await(run).reason.find("supervised") != std::string::npos);
    doomed = node.printedIds(run, 3);
  }
  CHECK(std::ranges::none_of(doomed, isRunning));
  CHECK(std::ranges::all_of(spared, isRunning));
}

TEST_CASE("A dead supervisor fails its runs, and is replaced", "[isolated]") {
  TestNode node(onHost);
  const RunId run =
      node.startScript(spawnThreeThen(R"(cut -d" " -f4 /proc/$PPID/stat; sleep 600)"));
  const std::vector<pid_t> processes = node.printedIds(run, 4);
  REQUIRE(::kill(processes.back(), SIGKILL) == 0);
  CHECK(node.await(run).reason.find("supervised") != std::string::npos);
  CHECK(node.output(node.start({.commandLine = "echo again"})) == "again\n");
  CHECK(std::ranges::none_of(processes, isRunning));
  CHECK(node.printedIds(run, 4) == processes);
}

TEST_CASE("The host leaves nothing behind", "[isolated]") {
  const auto descriptors = countEntries("/proc/self/fd");
  TestNode node(onHost);
  CHECK(countEntries("/proc/self/fd") == descriptors);

  const std::filesystem::path scratch = node.scratch();
  const std::string awkward =
      "mkdir -p $(seq -s/ 200) a/b; touch a/b/f; chmod 0 a/b; chmod 555 a . .. ../..;";
  const RunId removed = node.startScript(awkward);
  node.output(removed);
  node.host->apply(scheduler::RemoveFiles{{"disk", taskPath(removed)}});
  CHECK_FALSE(node.open(taskPath(removed)));
  const auto processes =
      node.printedIds(node.startScript(awkward + spawnThreeThen("sleep 600")), 3);
  node.host.reset();
  CHECK(std::ranges::none_of(processes, isRunning));
  CHECK_FALSE(std::filesystem::exists(scratch));
  CHECK(countEntries("/proc/self/fd") == descriptors);
}

TEST_CASE("A machine leaves no descriptor behind", "[isolated]") {
  const auto descriptors = countEntries("/proc/self/fd");
  {
    TestNode node;
    node.output(node.startScript("true"));
  }
  CHECK(countEntries("/proc/self/fd") == descriptors);
}

TEST_CASE("Nothing outlives a host program that is killed", "[isolated]") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const pid_t program = ::fork();
  if (program == 0) {
    TestNode node(onHost);
    std::string facts = node.scratch();
    for (const pid_t id : node.printedIds(node.startScript(spawnThreeThen("sleep 600")), 3)) {
      facts.append(" ").append(std::to_string(id));
    }
    if (::write(ends[1], facts.data(), facts.size()) > 0) ::raise(SIGKILL);
    ::_exit(1);
  }
  ::close(ends[1]);
  ::waitpid(program, nullptr, 0);
  std::array<char, 4096> buffer{};
  REQUIRE(::read(ends[0], buffer.data(), buffer.size() - 1) > 0);
  ::close(ends[0]);

  std::istringstream facts(buffer.data());
  std::string scratch;
  facts >> scratch;
  const std::vector<pid_t> processes(std::istream_iterator<pid_t>(facts), {});
  REQUIRE(processes.size() == 3);
  CHECK(comesTrue([&] { return !std::filesystem::exists(scratch); }));
  CHECK(std::ranges::none_of(processes, isRunning));
}

TEST_CASE("More launches and exits than the pipes hold do not deadlock", "[isolated]") {
  constexpr RunId runs = 2000;
  TestNode node;
  for (RunId run = 1; run <= runs; ++run) node.start({.commandLine = "/bin/true"});
  RunId succeeded = 0;
  for (RunId run = 1; run <= runs; ++run) {
    succeeded += node.await(run).outcome == decltype(ProcessEnded::outcome)(0) ? 1 : 0;
  }
  CHECK(succeeded == runs);
}

}  // namespace
}  // namespace batchite::emulator
