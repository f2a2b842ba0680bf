#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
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
/// What comes before the first wildcard, and so starts every text that the glob matches.
std::string_view literalStartOf(std::string_view pattern);

/// Rules in their order. A command is compared only with those whose globs start as its names do,
/// so a rule for each task costs no more than one for all.
class Rules {
 public:
  Rules(std::vector<Rule> rules = {});
  Rules(std::initializer_list<Rule> rules) : Rules(std::vector(rules)) {}

  [[nodiscard]] const std::vector<Rule>& all() const { return rules_; }
  [[nodiscard]] std::size_t size() const { return rules_.size(); }
  [[nodiscard]] bool empty() const { return rules_.empty(); }
  [[nodiscard]] const Rule* firstMatch(const RuleSubject& subject) const;

 private:
  /// Positions in `rules_`, keyed by the literal start of one of the rule's globs.
  struct Index {
    ById<std::vector<std::size_t>> places;
    std::set<std::size_t> lengths;  ///< Of those starts.
  };

  std::vector<Rule> rules_;
  std::array<Index, 4> indexes_;  ///< One for each glob. A rule is in one of them.
};

}  // namespace batchite::scheduler
