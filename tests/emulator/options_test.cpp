#include "emulator/config/options.hpp"

#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "emulator/config/option_table.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::emulator {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

std::string refusalOfOptions(const std::string& json) {
  try {
    parseOptions(json);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("No options give the safe defaults") {
  const Options options = parseOptions("{}");
  CHECK(options.host == "127.0.0.1");
  CHECK(options.authenticate);
  CHECK(options.key.empty());
  CHECK(options.clock == ClockKind::skip);
  CHECK(options.scheduler.delays.allocation == 0s);
  CHECK_FALSE(options.scheduler.simulateAdminStartTasks);
}

TEST_CASE("Every plain option is read, with enum values in any case") {
  const Options options = parseOptions(R"({
    "host": "::1", "port": 65535, "account": "acct1", "key": "a2V5", "auth": "None",
    "allowHost": ["Batch.Test", "fd00::1"], "clock": "REAL", "speed": 0.5,
    "startTime": "2030-01-31T10:00:00+01:00", "tasks": "simulated", "adminStartTasks": "simulate",
    "seed": 18446744073709551615, "logLevel": "off", "passEnv": ["JAVA_HOME"], "cmdShim": true,
    "images": "strict"})");
  CHECK(options.host == "::1");
  CHECK(options.port == 65535);
  CHECK(options.account == "acct1");
  CHECK(options.key == "a2V5");
  CHECK_FALSE(options.authenticate);
  CHECK(options.allowHosts == std::vector<std::string>{"batch.test", "fd00::1"});
  CHECK(options.clock == ClockKind::real);
  CHECK(options.speed == 0.5);
  CHECK(options.startTime == parseTime("2030-01-31T09:00:00Z"));
  CHECK(options.scheduler.simulateTasks);
  CHECK(options.scheduler.simulateAdminStartTasks);
  CHECK(options.scheduler.seed == 18446744073709551615U);
  CHECK(options.logLevel == LogLevel::off);
  CHECK(options.passEnv == std::vector<std::string>{"JAVA_HOME"});
  CHECK(options.cmdShim);
  CHECK(options.strictImages);
}

TEST_CASE("The words of a choice are in the order of its enumerators") {
  CHECK(parseOptions(R"({"clock": "skip"})").clock == ClockKind::skip);
  CHECK(parseOptions(R"({"clock": "real"})").clock == ClockKind::real);
  CHECK(parseOptions(R"({"clock": "manual"})").clock == ClockKind::manual);
  CHECK(parseOptions(R"({"logLevel": "debug"})").logLevel == LogLevel::debug);
  CHECK(parseOptions(R"({"logLevel": "off"})").logLevel == LogLevel::off);
}

TEST_CASE("Each option's reader takes what its row says") {
  const std::map<std::string, std::string> specialLists{
      {"writable", R"(["/usr"])"},
      {"allowNotice", R"(["OnlyEchoed"])"},
      {"storageName", R"(["abc"], "azurite": true)"}};
  for (const Option& option : optionTable()) {
    const std::string key(option.key);
    const auto refusalOfValue = [&](const std::string& value) {
      return refusalOfOptions(fmt::format(R"({{"{}": {}}})", key, value));
    };
    CAPTURE(key);
    CHECK(refusalOfValue("null").starts_with(key + ": "));
    if (option.kind == Option::Kind::toggle) CHECK(refusalOfValue("false") == "accepted");
    const std::string items = specialLists.contains(key) ? specialLists.at(key) : R"(["a"])";
    if (option.kind == Option::Kind::list) CHECK(refusalOfValue(items) == "accepted");
    if (option.kind == Option::Kind::duration) CHECK(refusalOfValue(R"("PT1S")") == "accepted");
    if (option.kind != Option::Kind::choice) continue;
    for (const std::string_view word : option.choices()) {
      CHECK(refusalOfValue('"' + std::string(word) + '"') == "accepted");
    }
  }
}

TEST_CASE("Delays amend the timing profile") {
  const auto delays =
      parseOptions(R"({"delays": {"reboot": "PT3S"}, "timing": "realistic"})").scheduler.delays;
  CHECK(delays.reboot == 3s);
  CHECK(delays.allocation == scheduler::realisticDelays().allocation);
}

TEST_CASE("Quotas and sizes are read") {
  const scheduler::Settings settings = parseOptions(R"({
    "quota": {"dedicatedCores": 160, "lowPriorityCores": 0, "pools": 3, "activeJobs": 4,
              "familyCores": {"myFamily": 8}},
    "vmSizes": [{"name": "My_X1", "family": "myFamily", "cores": 4, "memoryGiB": 7.5, "gpus": 1}]
  })")
                                           .scheduler;
  CHECK(settings.quota.dedicatedCores == 160);
  CHECK(settings.quota.lowPriorityCores == 0);
  CHECK(settings.quota.pools == 3);
  CHECK(settings.quota.activeJobs == 4);
  CHECK(settings.quota.familyCores.at("MYFAMILY") == 8);
  const auto& [name, family, cores, memoryGiB, gpus, traits] = settings.vmSizes.at(0);
  CHECK(name == "My_X1");
  CHECK(family == "myFamily");
  CHECK(cores == 4);
  CHECK(memoryGiB == 7.5);
  CHECK(gpus == 1);
  CHECK(!traits);
}

TEST_CASE("Rules are read") {
  const std::vector<scheduler::Rule> rules = parseOptions(R"({"rules": [
    {"match": {"pool": "p", "job": "j*", "task": "t?", "commandLine": "*x*", "kind": "Manager"},
     "duration": "PT4M", "exitCode": [1, -2, 0], "stdout": "out", "stderr": "err",
     "files": {"./a/../b.txt": "1", "c\\d.txt": "2"}},
    {"exitCode": 3}]})")
                                                 .scheduler.rules.all();
  REQUIRE(rules.size() == 2);
  const scheduler::Rule& full = rules[0];
  CHECK(std::vector{full.pool, full.job, full.task, full.commandLine} ==
        std::vector<std::string>{"p", "j*", "t?", "*x*"});
  CHECK(full.kind == scheduler::RunKind::manager);
  CHECK(full.duration == 4min);
  CHECK(full.exitCodes == std::vector{1, -2, 0});
  REQUIRE(full.output);
  CHECK(full.output->standardOutput == "out");
  CHECK(full.output->standardError == "err");
  CHECK(full.output->files == NameValues{{"b.txt", "1"}, {"c/d.txt", "2"}});

  CHECK(rules[1].job == "*");
  CHECK(rules[1].exitCodes == std::vector{3});
  CHECK_FALSE(rules[1].output);
}

TEST_CASE("A rule's files stay in the working directory") {
  for (const std::string path :
       {"", ".", "..", "../x", "a/../../x", "/x", R"(..\\x)", R"(\\x)", "a/", R"(a\u0000b)"}) {
    CHECK(refusalOfOptions(R"({"rules": [{"files": {")" + path + R"(": ""}}]})") ==
          "rules[0].files[\"" + path +
              "\"]: the path must name a file inside the task's working directory");
  }
}

TEST_CASE("A config file may have a BOM, CRLF and comments") {
  CHECK(parseOptions("\xEF\xBB\xBF// Mine.\r\n{\r\n\r\n/* A port: */ \"port\": 7\r\n}\r\n").port ==
        7);
}

TEST_CASE("Numbers and times may be written in other plain ways") {
  const Options options = parseOptions(R"({"port": 80.0, "startTime": "2030-01-31 09:00"})");
  CHECK(options.port == 80);
  CHECK(options.startTime == parseTime("2030-01-31T09:00:00Z"));
}

TEST_CASE("A bad option is refused in one line that names its place and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1, column 1: unexpected end of input"},
      {"{\r\n  \"port\": 1,\r\n}", "line 3, column 1: unexpected '}'"},
      {"\xEF\xBB\xBF{]", "line 1, column 2: unexpected ']'"},
      {"{clock: 1}", "line 1, column 2: this is not JSON; text needs double quotes"},
      {"{} {}", "line 1, column 4: unexpected '{'"},
      {R"({"speed": 1e999})", "line 1, column 15: number overflow"},
      {"\xFF\xFE{\0}\0"s, "the text has zero bytes, as UTF-16 does"},
      {"{\0}\0"s, "the text has zero bytes, as UTF-16 does"},
      {std::string(100'000, '['), "nested more than 32 levels deep"},
      {"[]", "expected an object, but got a list"},
      {R"({"rules": [{}, {"match": {"job": "a", "job": "b"}}]})",
       "rules[1].match.job: this key is given twice"},
      {R"({"clok": 1})", R"(clok: unknown key; the nearest known one is "clock")"},
      {R"({"quota": {"Pools": 1}})",
       R"(quota.Pools: unknown key; the nearest known one is "pools")"},
      {R"({"delays": {"reboots": 1}})",
       R"(delays.reboots: unknown key; the nearest known one is "reboot")"},
      {R"({"a\nb": 1})", R"(["a\nb"]: unknown key)"},
      {R"({"clock": "\u001b[2J"})", R"(clock: expected skip, real or manual, but got "\u001b[2J")"},
      {R"({"clock": null})", "clock: expected skip, real or manual, but got null"},
      {R"({"port": 65536})", "port: expected a whole number from 0 to 65535, but got 65536"},
      {R"({"port": 1.5})", "port: expected a whole number"},
      {R"({"port": "80"})", "port: expected a whole number"},
      {R"({"seed": -1})", "seed: expected a whole number"},
      {R"({"host": "example.test"})", "host: expected an IPv4 address"},
      {R"({"host": "0.0.0.0", "auth": "none"})", "auth: none would let anyone"},
      {R"({"host": "::", "auth": "none"})", "auth: none would let anyone"},
      {R"({"account": "My-Account"})", "account: expected 3 to 24 lower-case"},
      {R"({"key": ""})", "key: expected base64"},
      {R"({"allowHost": "a"})", "allowHost: expected a list"},
      {R"({"allowHost": ["a:80"]})", "allowHost[0]: expected a host name"},
      {R"({"speed": 2})", "speed: only the real clock has a speed"},
      {R"({"clock": "real", "speed": 0})", "speed: expected a number above 0"},
      {R"({"clock": "real", "speed": 1e9})", "speed: expected a number above 0"},
      {R"({"startTime": "01/02/2030"})", "startTime: expected an ISO 8601 time"},
      {R"({"startTime": "2300-01-01"})", "startTime: expected a time in the years"},
      {R"({"delays": {"reboot": 5}})", "delays.reboot: expected an ISO 8601 duration"},
      {R"({"delays": {"reboot": "P2Y"}})", "delays.reboot: expected at most 365 days"},
      {R"({"cmdShim": "no"})", "cmdShim: expected true or false"},
      {R"({"quota": {"familyCores": {"a": 1, "A": 2}}})", "quota.familyCores.a: this family is"},
      {R"({"vmSizes": [{"name": "a"}]})", R"(vmSizes[0]: "cores" is missing)"},
      {R"({"vmSizes": [{"name": "a", "cores": 1}, {"name": "A", "cores": 2}]})",
       "vmSizes[1]: an earlier size has the same name"},
      {R"({"rules": [{"duration": "-PT1S"}]})",
       "rules[0].duration: expected a duration that is not"},
      {R"({"rules": [{"exitCode": []}]})", "rules[0].exitCode: the list needs at least one"},
      {R"({"rules": [{"exitCode": [0, 2147483648]}]})", "rules[0].exitCode[1]: expected a whole"},
      {R"({"rules": [{"files": {"a": "", "./a": ""}}]})", "rules[0].files.a: another path names"},
      {R"({"rules": [{"files": {"a": "", "a.b": "", "a/b": ""}}]})",
       R"(rules[0].files["a/b"]: a folder of this path)"},
      {R"({"data": ""})", "data: expected a path"},
  };
  for (const auto& [json, start] : cases) {
    const std::string refusal = refusalOfOptions(json);
    INFO(refusal);
    CHECK(refusal.substr(0, start.size()) == start);
    CHECK(refusal.find('\n') == std::string::npos);
  }
}

TEST_CASE("A refusal never shows a secret") {
  for (const char* json : {R"({"key": "hunter2"})", R"({"key": "hunter2)", R"({"kye": "hunter2"})",
                           R"({"key": "hunter2" x})", R"({"passEnv": ["TOKEN=hunter2"]})"}) {
    const std::string refusal = refusalOfOptions(json);
    CHECK(refusal != "accepted");
    CHECK(refusal.find("hunter2") == std::string::npos);
  }
}

}  // namespace
}  // namespace batchite::emulator
