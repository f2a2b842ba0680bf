#include "scheduler/faults/transfer_faults.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/faults/strikes.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

/// What a cause comes to, for each thing that is moved.
struct Consequence {
  TransferFault forFile;
  TransferFault forContainer;
  TransferFault forUpload;
  const char* reason;
};

const Consequence& consequenceOf(TransferCause cause) {
  using enum TransferFault;
  // In the order of `TransferCause`.
  static constexpr auto consequences = std::to_array<Consequence>({
      {downloadFailed, downloadFailed, uploadFailed, "A fault made the server answer 500."},
      {downloadTimedOut, downloadTimedOut, uploadFailed, "A fault kept the server silent."},
      {blobNotFound, containerNotFound, uploadContainerNotFound,
       "A fault made the server answer 404."},
      {blobDenied, containerDenied, uploadDenied, "A fault made the server answer 403."},
  });
  return consequences.at(static_cast<std::size_t>(cause));
}

bool concernsUrl(const FaultSpec& spec, std::string_view url) {
  return matchesGlob(spec.url, takePart(url, "?"));
}

/// A start task has no job or id, which only `*` matches.
bool concernsRun(const FaultSpec& spec, const RunRequest& request) {
  return concerns(spec, *request.node.pool) && matchesGlob(spec.task, request.taskId) &&
         matchesGlob(spec.job, request.job != nullptr ? request.job->id : std::string_view());
}

std::string victimOf(const RunRequest& request) {
  return request.job != nullptr ? fmt::format("{}/{}", request.job->id, request.taskId)
                                : fmt::format("{}/{}", request.node.pool->id, request.node.id);
}

const ResourceFile* struckFile(const FaultSpec& spec, const RunRequest& request) {
  const auto& files = request.settings.resourceFiles;
  const auto found = std::ranges::find_if(
      files, [&](const ResourceFile& file) { return concernsUrl(spec, file.address); });
  return found != files.end() && concernsRun(spec, request) ? &*found : nullptr;
}

std::vector<OutputFile> struckOutputs(const FaultSpec& spec, const RunRequest& request) {
  if (!concernsRun(spec, request)) return {};
  std::vector<OutputFile> outputs = request.settings.outputFiles;
  std::erase_if(outputs,
                [&](const auto& output) { return !concernsUrl(spec, output.containerUrl); });
  return outputs;
}

/// Whether it would have a strike left, even if it struck each run that has claimed it.
bool hasStrikeToSpare(const Fault& fault) {
  return !fault.spec.count || fault.strikes + fault.claims < *fault.spec.count;
}

void countClaimedStrike(Account& account, const UploadFault& claimed) {
  const auto found = account.faults.find(claimed.id);
  if (found != account.faults.end()) countStrike(account, found->second, claimed.victim);
}

/// The run's process has ended, so the run counts towards no limit, and no advance waits for it.
void awaitUploads(Account& account, Run& run, const RunResult& result, Duration delay) {
  if (std::exchange(run.real, false)) --account.realRuns;
  leaveLane(run, run.id);
  run.planned = result;
  run.exitCodeIfKilled = result.exitCode;
  account.timeline.scheduleDeadline(run.finish, after(account.now(), delay));
}

}  // namespace

StruckDownloads strikeDownloads(Account& account, const RunRequest& request) {
  StruckDownloads struck;
  if (account.faults.empty()) return struck;
  const auto strike = [&](FaultKind kind) {
    return strikeIf(account, kind, victimOf(request),
                    [&](const Fault& fault) { return struckFile(fault.spec, request) != nullptr; });
  };
  if (const FaultSpec* spec = strike(FaultKind::throttleDownload)) struck.delay = spec->delay;
  const FaultSpec* spec = strike(FaultKind::failDownload);
  if (const ResourceFile* file = spec != nullptr ? struckFile(*spec, request) : nullptr) {
    const Consequence& consequence = consequenceOf(spec->cause);
    struck.failure = transferProblem(
        {file->source == ResourceFile::Source::url ? consequence.forFile : consequence.forContainer,
         {{"BlobSource", file->address}, {"FilePath", file->filePath}},
         consequence.reason});
  }
  return struck;
}

void claimUploads(Account& account, Run& run, const RunRequest& request) {
  if (request.settings.outputFiles.empty()) return;
  for (const FaultKind kind : {FaultKind::throttleUpload, FaultKind::failUpload}) {
    Fault* fault = chooseFault(account, kind, [&](const Fault& one) {
      return !struckOutputs(one.spec, request).empty() && hasStrikeToSpare(one);
    });
    if (fault == nullptr) continue;
    const FaultSpec& spec = fault->spec;
    ++fault->claims;
    run.uploadFaults.push_back(
        {fault->id, kind, spec.cause, spec.delay, victimOf(request), struckOutputs(spec, request)});
  }
}

void releaseClaims(Account& account, const Run& run) {
  for (const UploadFault& claimed : run.uploadFaults) {
    const auto found = account.faults.find(claimed.id);
    if (found != account.faults.end()) --found->second.claims;
  }
}

void withholdUploads(const Run& run, StartProcess& process) {
  for (const UploadFault& claimed : run.uploadFaults) {
    if (claimed.kind != FaultKind::failUpload) continue;
    std::erase_if(process.outputFiles, [&](const OutputFile& output) {
      return std::ranges::count(claimed.outputs, output.containerUrl, &OutputFile::containerUrl) >
             0;
    });
  }
}

bool strikeUploads(Account& account, Run& run, RunResult& result) {
  if (!result.exitCode) return false;
  const auto isDue = *result.exitCode == 0 ? &OutputFile::onSuccess : &OutputFile::onFailure;
  Duration delay{};
  releaseClaims(account, run);
  for (const UploadFault& claimed : std::exchange(run.uploadFaults, {})) {
    const auto output = std::ranges::find_if(claimed.outputs, isDue);
    if (output == claimed.outputs.end()) continue;
    countClaimedStrike(account, claimed);
    delay = std::max(delay, claimed.delay);
    if (claimed.kind != FaultKind::failUpload) continue;
    const Consequence& consequence = consequenceOf(claimed.cause);
    result.failure = std::make_shared<const Problem>(transferProblem(
        {consequence.forUpload, {{"FilePattern", output->pattern}}, consequence.reason}));
  }
  if (delay == Duration::zero()) return false;
  // This marker has no outputs, so it cannot strike again.
  run.uploadFaults.emplace_back().kind = FaultKind::throttleUpload;
  awaitUploads(account, run, result, delay);
  return true;
}

bool awaitsThrottledUploads(const Run& run) {
  return !run.uploadFaults.empty() && run.uploadFaults.front().outputs.empty();
}

}  // namespace batchite::scheduler
