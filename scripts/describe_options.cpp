// Writes the manual's table of options and the Node package's types from the readers' own lists.
// Run it in the project's root. With --check it writes nothing, and fails if either is out of date.

#include <cstdio>
#include <exception>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/control/faults_json.hpp"
#include "api/control/rules_json.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/config/option_table.hpp"

namespace batchite::emulator {
namespace {

using Keys = std::vector<JsonField::Key>;

constexpr const char* command = "cmake --build build --target describe-options";

// The manual

std::string meaningOf(const Option& option) {
  std::string meaning = fmt::format("{}.", option.summary);
  if (option.kind == Option::Kind::choice) {
    meaning += fmt::format(" Values: `{}`.", fmt::join(option.choices(), "`, `"));
  }
  if (!option.details.empty()) meaning += fmt::format(" {}", option.details);
  return meaning;
}

std::string manualTable() {
  std::string table = "| Key | Flag | Default | Meaning |\n|---|---|---|---|\n";
  for (const Option& option : optionTable()) {
    const bool hasFlag = option.kind != Option::Kind::structure;
    table += fmt::format("| `{}` |{} | {} | {} |\n", option.key,
                         hasFlag ? fmt::format(" `{}`", option.flag()) : "",
                         option.usual.empty() ? "none" : option.usual, meaningOf(option));
  }
  return table;
}

std::string withNewTable(std::string manual) {
  const std::string opening = fmt::format("<!-- Written by: {} -->\n\n", command);
  const std::size_t found = manual.find(opening);
  if (found == std::string::npos) throw std::runtime_error("the manual lacks the line " + opening);
  const std::size_t start = found + opening.size();
  return manual.replace(start, manual.find("\n\n", start) + 1 - start, manualTable());
}

// TypeScript

struct Member {
  std::string type;
  std::string comment;
};
/// What a list of keys cannot tell: the type of each.
using Members = std::map<std::string_view, Member>;

template <class Words>
std::string unionOf(const Words& words) {
  return fmt::format("\"{}\"", fmt::join(words, "\" | \""));
}

std::string memberLines(std::string_view name, bool required, const Member& member) {
  return (member.comment.empty() ? "" : fmt::format("  /** {} */\n", member.comment)) +
         fmt::format("  {}{}: {};\n", name, required ? "" : "?", member.type);
}

std::string bodyOf(const Keys& keys, const Members& members) {
  std::string body;
  for (const JsonField::Key& key : keys) {
    if (!members.contains(key.name)) {
      throw std::runtime_error(fmt::format("give the key {} a type in {}", key.name, __FILE__));
    }
    body += memberLines(key.name, key.required, members.at(key.name));
  }
  return body;
}

std::string interfaceOf(std::string_view name, std::string_view body,
                        std::string_view comment = "") {
  return (comment.empty() ? "\n" : fmt::format("\n/** {} */\n", comment)) +
         fmt::format("export interface {} {{\n{}}}\n", name, body);
}

std::string typeOf(const Option& option) {
  switch (option.kind) {
    case Option::Kind::text:
    case Option::Kind::path: return "string";
    case Option::Kind::duration: return "Duration";
    case Option::Kind::time: return "string | Date";
    case Option::Kind::number: return "number";
    case Option::Kind::choice: return unionOf(option.choices());
    case Option::Kind::list: return option.usual.empty() ? "string | string[]" : "string[]";
    case Option::Kind::map: return "Record<string, string>";
    case Option::Kind::toggle: return "boolean";
    case Option::Kind::structure: break;
  }
  return std::string(option.form);
}

std::string optionTypes() {
  std::string body =
      memberLines("config", false, {"string", "A config file, over whose options these win."});
  for (const Option& option : optionTable()) {
    body += memberLines(option.key, false, {typeOf(option), fmt::format("{}.", option.summary)});
  }
  return interfaceOf("Options", body + "  [option: string]: unknown;\n",
                     "The keys of the config file. The emulator judges them, and refuses one that "
                     "it does not know.");
}

std::string settingTypes() {
  std::string delays;
  for (const scheduler::DelayEntry& delay : scheduler::delayTable) {
    delays += memberLines(delay.name, false, {"Duration"});
  }
  const Members members{{"dedicatedCores", {"number"}},
                        {"lowPriorityCores", {"number"}},
                        {"pools", {"number"}},
                        {"activeJobs", {"number"}},
                        {"familyCores", {"Record<string, number>"}},
                        {"name", {"string"}},
                        {"family", {"string"}},
                        {"cores", {"number"}},
                        {"memoryGiB", {"number"}},
                        {"gpus", {"number"}}};
  scheduler::Quota quota;
  scheduler::VmSize size;
  return interfaceOf("Delays", delays) + interfaceOf("Quota", bodyOf(quotaKeys(quota), members)) +
         interfaceOf("VmSize", bodyOf(vmSizeKeys(size), members));
}

std::string ruleTypes() {
  const Members members{
      {"match", {"RuleMatch"}},
      {"duration", {"Duration"}},
      {"exitCode",
       {"number | number[]", "A list gives one for each attempt, and its last repeats."}},
      {"stdout", {"string"}},
      {"stderr", {"string"}},
      {"files", {"Record<string, string>", "Text to leave in the working directory, by path."}},
      {"pool", {"string"}},
      {"job", {"string"}},
      {"task", {"string"}},
      {"commandLine", {"string"}},
      {"kind", {unionOf(scheduler::runKindNames)}}};
  scheduler::Rule rule;
  scheduler::SimulatedOutput output;
  return interfaceOf("Rule", bodyOf(api::ruleKeys(rule, output), members),
                     "The outcome of the commands that match, which are then not run.") +
         interfaceOf("RuleMatch", bodyOf(api::ruleMatchKeys(rule), members),
                     "Globs. A missing one matches anything.");
}

std::string faultTypes() {
  const Members members{{"at", {"string | Date"}},
                        {"after", {"Duration"}},
                        {"until", {"string | Date"}},
                        {"for", {"Duration"}},
                        {"count", {"number"}},
                        {"pool", {"string"}},
                        {"vmSize", {"string"}},
                        {"node", {"string"}},
                        {"operation", {"string"}},
                        {"path", {"string"}},
                        {"method", {R"("GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE")"}},
                        {"job", {"string"}},
                        {"task", {"string"}},
                        {"url", {"string"}},
                        {"mount", {"string"}},
                        {"cause", {unionOf(scheduler::Spelling<scheduler::TransferCause>::names)}},
                        {"probability", {"number"}},
                        {"ratePerHour", {"number"}},
                        {"restoreAfter", {R"(Duration | "never")"}},
                        {"delay", {"Duration"}},
                        {"cores", {"number"}},
                        {"exitCode", {"number"}},
                        {"status", {"429 | 500 | 503"}},
                        {"retryAfter", {"Duration"}},
                        {"afterWrite", {"boolean"}}};
  std::string alternatives;
  std::string interfaces;
  const auto& kinds = scheduler::Spelling<scheduler::FaultKind>::names;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    scheduler::FaultSpec spec{.kind = static_cast<scheduler::FaultKind>(index)};
    Keys keys = api::faultKeys(spec);
    std::erase_if(keys, [](const JsonField::Key& key) { return key.name == "kind"; });
    std::string name = fmt::format("{}Fault", kinds[index]);
    name.front() = static_cast<char>(name.front() - 'a' + 'A');
    alternatives += "\n  | " + name;
    interfaces +=
        interfaceOf(name, fmt::format("  kind: \"{}\";\n{}", kinds[index], bodyOf(keys, members)));
  }
  return fmt::format(
      "\n/** By default a fault starts at once, and ends after one strike. */\n"
      "export type Fault ={};\n{}",
      alternatives, interfaces);
}

std::string typeScript() {
  return fmt::format(
             "// Written by: {}\n\n"
             "/** ISO 8601, such as `PT5M`. */\n"
             "export type Duration = `P${{string}}`;\n",
             command) +
         optionTypes() + settingTypes() + ruleTypes() + faultTypes();
}

void update(const std::string& path, const std::string& text, bool onlyCheck) {
  if (readIfPossible(path) == text) return;
  if (onlyCheck) throw std::runtime_error(fmt::format("{} is out of date; run: {}", path, command));
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

}  // namespace
}  // namespace batchite::emulator

int main(int argc, char** argv) try {
  using namespace batchite::emulator;
  const bool onlyCheck = argc > 1 && std::string_view(argv[1]) == "--check";
  const std::string manual = "docs/reference/configuration.md";
  update(manual, withNewTable(batchite::readSmallFile(manual)), onlyCheck);
  update("fixtures/node/src/options.ts", typeScript(), onlyCheck);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "describe_options: %s\n", error.what());
  return 1;
}
