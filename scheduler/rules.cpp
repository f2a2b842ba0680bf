#include "scheduler/rules.hpp"

#include <fnmatch.h>

namespace batchite::scheduler {

bool matchesGlob(const std::string& pattern, std::string_view text, bool anyCase) {
  // Command lines are full of backslashes, so those are not escapes; `[*]` is a literal star.
  const int flags = FNM_NOESCAPE | (anyCase ? FNM_CASEFOLD : 0);
  return pattern == "*" || fnmatch(pattern.c_str(), std::string(text).c_str(), flags) == 0;
}

const Rule* firstMatch(const std::vector<Rule>& rules, const RuleSubject& subject) {
  for (const Rule& rule : rules) {
    // A rule for a whole task must not match its coordination command as well.
    if (subject.kind == RunKind::coordination && !rule.kind && rule.commandLine == "*") continue;
    if (rule.kind.value_or(subject.kind) == subject.kind && matchesGlob(rule.pool, subject.pool) &&
        matchesGlob(rule.job, subject.job) && matchesGlob(rule.task, subject.task) &&
        matchesGlob(rule.commandLine, subject.commandLine, false)) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace batchite::scheduler
