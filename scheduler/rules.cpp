#include "scheduler/rules.hpp"

#include <fnmatch.h>

namespace batchite::scheduler {
namespace {

bool matchesGlob(const std::string& pattern, std::string_view text, int flags) {
  // Command lines are full of backslashes, so those are not escapes; `[*]` is a literal star.
  return pattern == "*" ||
         fnmatch(pattern.c_str(), std::string(text).c_str(), flags | FNM_NOESCAPE) == 0;
}

}  // namespace

const Rule* firstMatch(const std::vector<Rule>& rules, const RuleSubject& subject) {
  for (const Rule& rule : rules) {
    if (rule.kind.value_or(subject.kind) == subject.kind &&
        matchesGlob(rule.pool, subject.pool, FNM_CASEFOLD) &&
        matchesGlob(rule.job, subject.job, FNM_CASEFOLD) &&
        matchesGlob(rule.task, subject.task, FNM_CASEFOLD) &&
        matchesGlob(rule.commandLine, subject.commandLine, 0)) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace batchite::scheduler
