#include "emulator/nodes/mounts/blob_mounts.hpp"

#include <algorithm>
#include <exception>
#include <optional>
#include <set>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/core.h>

#include "api/http/message.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/named_storage.hpp"
#include "emulator/nodes/transfers/mounts.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {

void BlobMounts::enter(const scheduler::StartProcess& run, const std::string& diskPath,
                       const std::stop_token& ended) {
  for (const scheduler::Mount& mount : run.mounts) {
    if (!showsBlobs(options_, mount)) continue;
    describingFailure(TransferFault::mountFailed, {{"MountConfigurationPath", mount.path}}, [&] {
      try {
        enterOne(run, mount, diskPath, ended);
      } catch (TransferError& error) {
        error.fault = TransferFault::mountFailed;
        throw;
      }
    });
  }
}

void BlobMounts::leave(const scheduler::StartProcess& run, const std::string& diskPath,
                       const std::string& rootPath, const std::stop_token& ended) {
  const std::vector runs{run.run};
  std::exception_ptr firstFailure;
  for (const scheduler::Mount& mount : run.mounts) {
    if (!showsBlobs(options_, mount)) continue;
    const std::string shown = rootPath + "/fsmounts/" + mount.path;
    try {
      describingFailure(TransferFault::uploadFailed, {{"FilePath", shown}},
                        [&] { sharedMountOf(mount, diskPath).leave(runs, shown, ended); });
    } catch (const TransferError&) {
      if (!firstFailure) firstFailure = std::current_exception();
    }
  }
  if (!ended.stop_requested()) forget(runs);
  if (firstFailure) std::rethrow_exception(firstFailure);
}

bool BlobMounts::isUsedBy(scheduler::RunId run) const {
  const std::scoped_lock lock(mutex_);
  return uses_.contains(run);
}

void BlobMounts::leaveEnded(std::vector<scheduler::RunId> runs) {
  const auto send = [this, runs = std::move(runs)] { sendForEnded(runs); };
  try {
    threads_.post("", send);
  } catch (const std::system_error&) {
    send();
  }
}

bool BlobMounts::isStoring() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(uses_,
                             [](const auto& use) { return use.second.ended.stop_requested(); });
}

void BlobMounts::close() {
  closing_.request_stop();
  std::vector<scheduler::RunId> runs;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [run, use] : uses_) runs.push_back(run);
  }
  if (!runs.empty()) leaveEnded(std::move(runs));
  threads_.close();
}

void BlobMounts::sendForEnded(const std::vector<scheduler::RunId>& runs) {
  std::set<SharedMount*> mounts;
  {
    const std::scoped_lock lock(mutex_);
    for (const scheduler::RunId run : runs) {
      if (const auto use = uses_.find(run); use != uses_.end())
        mounts.insert(use->second.mounts.begin(), use->second.mounts.end());
    }
  }
  for (SharedMount* mount : mounts) {
    try {
      mount->leave(runs, "", {});
    } catch (const std::exception& error) {
      reports_.warn(
          fmt::format("a task was cut short, and not all its changes to a mount became blobs: {}",
                      error.what()));
    }
  }
  forget(runs);
}

void BlobMounts::forget(const std::vector<scheduler::RunId>& runs) {
  bool wasStoring = false;
  {
    const std::scoped_lock lock(mutex_);
    for (const scheduler::RunId run : runs) {
      const auto use = uses_.extract(run);
      if (use && use.mapped().ended.stop_requested()) wasStoring = true;
    }
  }
  if (wasStoring) reports_.stored();
}

SharedMount& BlobMounts::sharedMountOf(const scheduler::Mount& mount, const std::string& diskPath) {
  const std::string folder = mountedFolder(options_, mount, diskPath);
  const std::scoped_lock lock(mutex_);
  return byFolder_.try_emplace(folder, folder).first->second;
}

std::string BlobMounts::containerUrl(const scheduler::BlobSource& source, Duration sasAge) const {
  const NamedStorage storage = storageNamed(options_, source.account);
  const std::string path = '/' + percentEncode(source.container);
  const TaskAccess access{.sasAge = sasAge, .onTrust = reports_.notice};
  try {
    if (!source.accountKey.empty()) return redeemKey(storage, path, source.accountKey, access);
    if (source.sasKey.empty()) return urlWithOwnAccess(storage.holder, path);
    const Target resource{path, {source.container}, sasOf(source)};
    if (!api::findNoCase(resource.query, "sig")) throw AccessDenied("The sasKey is not a SAS");
    return redeemSas(storage, resource, access);
  } catch (const AccessDenied& denial) {
    throw TransferError(TransferFault::uploadDenied, denial.what());
  }
}

void BlobMounts::enterOne(const scheduler::StartProcess& run, const scheduler::Mount& mount,
                          const std::string& diskPath, const std::stop_token& ended) {
  const auto connect = [this, source = mount.blobs, readOnly = mount.readOnly,
                        ages = run.sasAges](const std::stop_token& stop) {
    return MountedContainer(options_, containerUrl(*source, ages.withLater(ages.mounts)),
                            subdirectoryOf(*source), readOnly, stop);
  };
  SharedMount& shared = sharedMountOf(mount, diskPath);
  if (!run.onlySetsUpNode) {
    // Check and register under one lock, so that a kill either finds the run here or stops it from
    // entering.
    const std::scoped_lock lock(mutex_);
    throwIfStopped(ended);
    uses_.try_emplace(run.run, Use{ended}).first->second.mounts.push_back(&shared);
  }
  const std::vector<std::string> unfit =
      shared.enter({run.run, ended, !run.onlySetsUpNode, connect});
  if (shared.claimWatch()) {
    threads_.post(mountedFolder(options_, mount, diskPath),
                  [&shared, closing = closing_.get_token()] { shared.watch(closing); });
  }
  const std::string& account = mount.blobs->account;
  if (!options_.servesHost(blobHostOf(lower(account))) && account != options_.account->name) {
    reports_.notice(
        {notices::assumedStorageAccount, "",
         fmt::format("The mount {} names the storage account {}, and shows the linked one.",
                     mount.path, account)});
  }
  if (unfit.empty()) return;
  reports_.notice(
      {notices::blobNotMounted, "",
       fmt::format("The mount {} leaves out blobs such as {}, whose name would lead out of "
                   "it, or cannot be a file's there.",
                   mount.path, unfit.front())});
}

}  // namespace batchite::emulator
