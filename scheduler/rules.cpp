#include "scheduler/rules.hpp"

#include <algorithm>
#include <utility>

#include <fnmatch.h>

namespace batchite::scheduler {
namespace {

bool matchesRule(const Rule& rule, const RuleSubject& subject) {
  // A rule for a task as a whole must not apply to it twice.
  if (subject.kind == RunKind::coordination && !rule.kind && rule.commandLine == "*") return false;
  return rule.kind.value_or(subject.kind) == subject.kind && matchesGlob(rule.pool, subject.pool) &&
         matchesGlob(rule.job, subject.job) && matchesGlob(rule.task, subject.task) &&
         matchesGlob(rule.commandLine, subject.commandLine, false);
}

/// The globs of a rule, or the names of a subject.
std::array<std::string_view, 4> namesIn(const auto& whole) {
  return {whole.pool, whole.job, whole.task, whole.commandLine};
}

}  // namespace

bool matchesGlob(const std::string& pattern, std::string_view text, bool anyCase) {
  // Command lines are full of backslashes, so those are not escapes; `[*]` is a literal star.
  const int flags = FNM_NOESCAPE | (anyCase ? FNM_CASEFOLD : 0);
  return pattern == "*" || fnmatch(pattern.c_str(), std::string(text).c_str(), flags) == 0;
}

std::string_view literalStartOf(std::string_view pattern) {
  return pattern.substr(0, pattern.find_first_of("*?["));
}

Rules::Rules(std::vector<Rule> rules) : rules_(std::move(rules)) {
  const auto startOf = [](const Rule& rule, std::size_t glob) {
    return std::string(literalStartOf(namesIn(rule).at(glob)));
  };
  std::array<ById<int>, 4> sharers;
  for (const Rule& rule : rules_) {
    for (std::size_t glob = 0; glob < sharers.size(); ++glob)
      ++sharers.at(glob)[startOf(rule, glob)];
  }
  // Index each rule by whichever of its four globs has the rarest literal start.
  for (std::size_t place = 0; place < rules_.size(); ++place) {
    const auto crowd = [&](std::size_t glob) {
      const std::string start = startOf(rules_[place], glob);
      return std::pair(start.empty(), sharers.at(glob).at(start));
    };
    const std::size_t glob = std::ranges::min(std::array<std::size_t, 4>{0, 1, 2, 3}, {}, crowd);
    const std::string start = startOf(rules_[place], glob);
    indexes_.at(glob).places[start].push_back(place);
    indexes_.at(glob).lengths.insert(start.size());
  }
}

const Rule* Rules::firstMatch(const RuleSubject& subject) const {
  const auto names = namesIn(subject);
  std::size_t first = rules_.size();
  for (std::size_t glob = 0; glob < names.size(); ++glob) {
    const auto& [places, lengths] = indexes_.at(glob);
    for (const std::size_t length : lengths) {
      if (length > names.at(glob).size()) break;
      const auto found = places.find(names.at(glob).substr(0, length));
      if (found == places.end()) continue;
      const auto match = std::ranges::find_if(found->second, [&](std::size_t place) {
        return place > first || matchesRule(rules_[place], subject);
      });
      if (match != found->second.end()) first = std::min(first, *match);
    }
  }
  return first < rules_.size() ? &rules_[first] : nullptr;
}

}  // namespace batchite::scheduler
