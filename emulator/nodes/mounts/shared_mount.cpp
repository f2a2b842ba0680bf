#include "emulator/nodes/mounts/shared_mount.hpp"

#include <algorithm>
#include <exception>
#include <filesystem>

#include "base/quick_text.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::seconds mountSyncInterval(2);

}  // namespace

std::vector<std::string> SharedMount::enter(User user) {
  const Clock::time_point asked = Clock::now();
  const std::scoped_lock lock(mutex_);
  MountedContainer container = user.connect(user.ended);
  std::vector<std::string> unfit;
  // A node's set-up always lists the container, to test its credential.
  if (pulledAt_ <= asked || !user.stays) {
    const Clock::time_point start = Clock::now();
    unfit = mirror().pull(container, /*isInUse=*/!visits_.empty());
    pulledAt_ = start;
    // The pull has restored files whose deletion was refused, so deleting one again is a new
    // failure.
    if (visits_.empty())
      std::erase_if(refused_, [](const auto& entry) { return entry.second.refusal.stamp.empty(); });
  }
  if (!user.stays || user.ended.stop_requested()) return unfit;
  if (visits_.empty()) nextSync_ = Clock::now() + mountSyncInterval;
  const scheduler::RunId run = user.run;
  visits_[run] = {std::move(user), pushes_};
  return unfit;
}

void SharedMount::leave(std::span<const scheduler::RunId> runs, const std::string& shownPath,
                        const std::stop_token& stop) {
  const Clock::time_point asked = Clock::now();
  const std::scoped_lock lock(mutex_);
  const User* writer = nullptr;
  std::uint64_t pushesBefore = pushes_;
  for (const scheduler::RunId run : runs) {
    const auto visit = visits_.find(run);
    if (visit == visits_.end()) continue;
    writer = &visit->second.user;
    pushesBefore = std::min(pushesBefore, visit->second.pushesBefore);
  }
  if (writer == nullptr) return endVisits(runs);
  try {
    MountedContainer container = writer->connect(stop);
    if (pushedAt_ <= asked) {
      const Clock::time_point start = Clock::now();
      push(container);
      pushedAt_ = start;
    }
  } catch (const std::exception&) {
    if (!stop.stop_requested()) endVisits(runs);
    throw;
  }
  endVisits(runs);
  for (const auto& [path, refused] : refused_) {
    if (refused.firstPush <= pushesBefore) continue;
    const TransferError& error = refused.refusal.error;
    throw TransferError(error.fault, error.what(),
                        {{"FilePath", concatenate({shownPath, "/", path})}});
  }
}

void SharedMount::watch(const std::stop_token& closing) {
  std::unique_lock lock(mutex_);
  const auto isUnused = [this] { return visits_.empty(); };
  while (!visitEnded_.wait_until(lock, closing, Clock::time_point(nextSync_), isUnused) &&
         !closing.stop_requested()) {
    syncForRunning(closing);
  }
  isWatched_ = false;
}

BlobMirror& SharedMount::mirror() {
  if (mirror_ && mirror_->isInPlace()) return *mirror_;
  // The folder was replaced. Drop the index, or its missing files would count as deletions.
  if (mirror_) std::filesystem::remove(folder_ + ".index");
  return mirror_.emplace(folder_);
}

void SharedMount::push(MountedContainer& container, Duration quietFor) {
  ++pushes_;
  std::map<std::string, Refused> refused;
  for (BlobMirror::Refusal& refusal : mirror_.value().push(container, quietFor)) {
    const auto earlier = refused_.find(refusal.path);
    const bool isOld = earlier != refused_.end() && earlier->second.refusal.stamp == refusal.stamp;
    std::string path = refusal.path;
    refused.emplace(std::move(path),
                    Refused{std::move(refusal), isOld ? earlier->second.firstPush : pushes_});
  }
  refused_ = std::move(refused);
}

void SharedMount::endVisits(std::span<const scheduler::RunId> runs) {
  for (const scheduler::RunId run : runs) visits_.erase(run);
  visitEnded_.notify_all();
}

void SharedMount::syncForRunning(const std::stop_token& closing) {
  const Clock::time_point start = Clock::now();
  try {
    const User& latest = visits_.rbegin()->second.user;
    MountedContainer container = latest.connect(closing);
    push(container, mountSyncInterval);
    mirror_.value().pull(container, /*isInUse=*/true);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // What is left undone stays in the folder, for a run's end to send or to report.
  }
  // Pause long enough that syncing takes at most a tenth of the time, however large the container.
  const Clock::time_point end = Clock::now();
  nextSync_ = end + std::max<Clock::duration>(mountSyncInterval, 9 * (end - start));
}

}  // namespace batchite::emulator
