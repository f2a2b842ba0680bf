#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"

namespace batchite::scheduler {

enum class RunKind : std::uint8_t { start, preparation, release, manager, task, coordination };
inline constexpr std::array<std::string_view, 6> runKindNames{
    "start", "preparation", "release", "manager", "task", "coordination"};

/// Whether what such a command leaves running lives on, until its run is killed.
constexpr bool keepsLeftovers(RunKind kind) {
  return kind == RunKind::start || kind == RunKind::preparation || kind == RunKind::coordination;
}

/// What a simulated command leaves in its task directory.
struct SimulatedOutput {
  std::string standardOutput;
  std::string standardError;
  NameValues files;  ///< Path under `wd`, and content.
};

/// Replaces the commands it matches by a scripted outcome.
struct Rule {
  // Globs. Ids match in any case, the command line as written.
  std::string pool = "*";
  std::string job = "*";
  std::string task = "*";
  std::string commandLine = "*";
  std::optional<RunKind> kind;

  Duration duration = std::chrono::seconds(1);
  std::vector<int> exitCodes{0};  ///< One per attempt, never empty; the last one repeats.
  std::shared_ptr<const SimulatedOutput> output;  ///< Null leaves empty files.
};

/// A command about to run. A start task has no job or task id.
struct RuleSubject {
  RunKind kind;
  std::string_view pool;
  std::string_view job;
  std::string_view task;
  std::string_view commandLine;
};

bool matchesGlob(const std::string& pattern, std::string_view text, bool anyCase = true);

const Rule* firstMatch(const std::vector<Rule>& rules, const RuleSubject& subject);

}  // namespace batchite::scheduler
