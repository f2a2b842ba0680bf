#include "api/control/rules_json.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

namespace batchite::api {
namespace {

std::vector<int> readRuleExitCodes(const JsonField& field) {
  std::vector<int> codes;
  for (const JsonField& code : field.json().is_array() ? field.items() : std::vector{field}) {
    codes.push_back(code.integer(std::numeric_limits<int>::min()));
  }
  if (codes.empty()) field.refuse("the list needs at least one exit code");
  return codes;
}

std::filesystem::path readRuleFilePath(std::string name, const JsonField& file) {
  std::ranges::replace(name, '\\', '/');  // Batch's file calls take both slashes.
  auto path = std::filesystem::path(name).lexically_normal();
  if (!path.has_filename() || path == "." || path.is_absolute() || *path.begin() == ".." ||
      name.find('\0') != std::string::npos) {
    file.refuse("the path must name a file inside the task's working directory");
  }
  return path;
}

NameValues readRuleFiles(const JsonField& field) {
  std::map<std::filesystem::path, JsonField> byPath;
  for (const auto& [name, file] : field.members()) {
    if (!byPath.emplace(readRuleFilePath(name, file), file).second) {
      file.refuse("another path names the same file");
    }
  }
  NameValues files;
  for (const auto& [path, file] : byPath) {
    // Paths sort by their parts, so a folder comes just before what it holds.
    if (!files.empty() && path.generic_string().starts_with(files.back().name + '/')) {
      file.refuse("a folder of this path is also given as a file");
    }
    files.push_back({.name = path.generic_string(), .value = file.text()});
  }
  return files;
}

scheduler::Rule readRule(const JsonField& field) {
  scheduler::Rule rule;
  scheduler::SimulatedOutput output;
  field.readObject(ruleKeys(rule, output));
  if (!output.standardOutput.empty() || !output.standardError.empty() || !output.files.empty()) {
    rule.output = std::make_shared<const scheduler::SimulatedOutput>(std::move(output));
  }
  return rule;
}

}  // namespace

std::vector<JsonField::Key> ruleMatchKeys(scheduler::Rule& rule) {
  return {
      {"pool", [&](const JsonField& it) { rule.pool = it.text(); }},
      {"job", [&](const JsonField& it) { rule.job = it.text(); }},
      {"task", [&](const JsonField& it) { rule.task = it.text(); }},
      {"commandLine", [&](const JsonField& it) { rule.commandLine = it.text(); }},
      {"kind",
       [&](const JsonField& it) {
         rule.kind = static_cast<scheduler::RunKind>(it.choice(scheduler::runKindNames));
       }},
  };
}

std::vector<JsonField::Key> ruleKeys(scheduler::Rule& rule, scheduler::SimulatedOutput& output) {
  return {
      {"match", [&](const JsonField& it) { it.readObject(ruleMatchKeys(rule)); }},
      {"duration", [&](const JsonField& it) { rule.duration = it.duration(); }},
      {"exitCode", [&](const JsonField& it) { rule.exitCodes = readRuleExitCodes(it); }},
      {"stdout", [&](const JsonField& it) { output.standardOutput = it.text(); }},
      {"stderr", [&](const JsonField& it) { output.standardError = it.text(); }},
      {"files", [&](const JsonField& it) { output.files = readRuleFiles(it); }},
  };
}

std::vector<scheduler::Rule> readRules(const nlohmann::json& rules) {
  std::vector<scheduler::Rule> result;
  std::ranges::transform(JsonField(rules, "rules").items(), std::back_inserter(result), readRule);
  return result;
}

}  // namespace batchite::api
