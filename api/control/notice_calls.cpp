#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "api/control/call.hpp"
#include "api/partitions/cluster_commands.hpp"
#include "scheduler/runs/runs.hpp"

// The notices, and the few lines with which a run ends.

namespace batchite::api::control {
namespace {

using Lines = std::vector<std::string>;

constexpr std::int64_t maxNamedInLine = 3;

/// `a, b, c and 4 more`
std::string someOf(const Lines& names, std::int64_t count) {
  std::string text;
  std::int64_t shown = 0;
  for (const std::string& name : names) {
    if (shown == maxNamedInLine) break;
    text += (shown++ > 0 ? ", " : "") + name;
  }
  if (shown == 0) return fmt::format("{} tasks", count);
  return count > shown ? fmt::format("{} and {} more", text, count - shown) : text;
}

void tellFailures(const RunLedger& ledger, Lines& lines) {
  if (ledger.failureCount() == 0) return;
  Lines names;
  for (const auto& [account, subject, cause] : ledger.failures()) {
    names.push_back(fmt::format("{} ({})", subject, cause));
  }
  lines.push_back("failed: " + someOf(names, ledger.failureCount()));
}

/// Skips a job that has ended: its client gave those tasks up, so the end of the run did not cut
/// them off.
void nameUnfinishedTasks(const scheduler::Job& job, Lines& names, std::int64_t& count) {
  if (job.life.state > scheduler::JobState::enabling) return;
  const std::int64_t unfinished = job.counts.active + job.counts.running;
  count += unfinished;
  if (unfinished == 0) return;
  for (const auto& [id, task] : job.tasks) {
    if (std::ssize(names) >= maxNamedInLine) return;
    if (task.life.state == scheduler::TaskState::completed) continue;
    names.push_back(fmt::format("task {}/{} ({})", job.id, id, nameOf(task.life.state)));
  }
}

/// A Slurm job's release task is batchite's own, and has nothing to do once all jobs have ended.
bool isUsersSpecialTask(const scheduler::Run& run) {
  const auto* special = std::get_if<scheduler::SpecialRun*>(&run.owner);
  if (special == nullptr) return false;
  const scheduler::Job* job = (*special)->job;
  return job == nullptr || !job->spec.release ||
         clusterCommandOf(job->spec.release->commandLine).empty();
}

void tellUnfinishedWork(const NamedAccounts& accounts, Lines& lines) {
  Lines names;
  std::int64_t count = 0;
  for (const auto& [name, account] : accounts) {
    for (const auto& [id, job] : account->jobs) nameUnfinishedTasks(job, names, count);
    for (const auto& [id, run] : account->runs) {
      if (!isUsersSpecialTask(run)) continue;
      ++count;
      if (std::ssize(names) < maxNamedInLine) names.push_back(scheduler::describeRun(run));
    }
  }
  if (count > 0) lines.push_back("cut off unfinished: " + someOf(names, count));
}

/// One line for each code.
Lines tellNotices(const NoticeBoard& board) {
  std::map<std::string_view, int> counts;
  for (const PostedNotice& posted : board.listed()) ++counts[posted.notice.kind.code];
  Lines lines;
  for (const PostedNotice& posted : board.listed()) {
    const auto count = counts.extract(posted.notice.kind.code);
    if (!count) continue;
    lines.push_back(describe(posted));
    if (count.mapped() > 1) {
      lines.back() +=
          fmt::format(" ({}{} more with this code)",
                      board.overflowed().contains(count.key()) ? "over " : "", count.mapped() - 1);
    }
  }
  return lines;
}

void writeTexts(JsonWriter& json, std::string_view name, const auto& texts) {
  json.key(name).beginArray();
  for (const std::string_view text : texts) json.value(text);
  json.endArray();
}

}  // namespace

void listNotices(const Call& call) {
  const RunLedger& ledger = call.emulator.ledger();
  const NoticeBoard board = ledger.currentNotices(call.emulator.namedAccounts());
  JsonWriter json;
  json.beginObject().key("value").beginArray();
  for (const auto& [notice, account, time] : board.listed()) {
    json.beginObject().member("code", notice.kind.code).member("account", account);
    json.member("record", notice.record).member("message", notice.message);
    json.member("cure", notice.kind.cure).member("time", time);
    json.member("allowed", ledger.policy.allowedCodes.contains(notice.kind.code)).endObject();
  }
  writeTexts(json.endArray(), "truncated", board.overflowed());
  call.reply(jsonAnswer(json.endObject()));
}

void readVerdict(const Call& call) {
  const RunLedger& ledger = call.emulator.ledger();
  const NamedAccounts accounts = call.emulator.namedAccounts();
  const Lines notices = tellNotices(ledger.noticesOfRun(accounts));
  Lines work;
  tellFailures(ledger, work);
  tellUnfinishedWork(accounts, work);
  JsonWriter json;
  json.beginObject().member("failsStrict", ledger.policy.isStrict && !notices.empty());
  writeTexts(json, "work", work);
  writeTexts(json, "notices", notices);
  call.reply(jsonAnswer(json.endObject()));
}

}  // namespace batchite::api::control
