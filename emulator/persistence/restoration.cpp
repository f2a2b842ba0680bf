#include "emulator/persistence/restoration.hpp"

#include <future>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/disk_files.hpp"
#include "emulator/persistence/data_folder.hpp"
#include "emulator/persistence/job_folders.hpp"
#include "emulator/persistence/state_copy.hpp"
#include "emulator/platform/flush.hpp"
#include "emulator/platform/work_queue.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {

Restoration::Files::~Files() {
  if (!keptPath.empty()) supervisor::removeTree(AT_FDCWD, keptPath.c_str());
}

Restoration::Restoration(LiveState& state, const Durability& durability, Database& snapshot)
    : state_(state), snapshot_(snapshot), roster_(StateCopy(state).readRoster(snapshot).value()) {
  if (keepsFilesInMemory()) return;
  std::packaged_task<void()> writeFiles([&] {
    for (const auto& [account, entry] : roster_.accounts) {
      Files& files = files_[account];
      files.nodesName = durability.newNodesName(account);
      files.keptPath = durability.pathOfNodes(files.nodesName);
      write(account);
    }
  });
  std::future<void> written = writeFiles.get_future();
  // The files are written on a thread of ours. The caller may be a thread of the host program's,
  // which would get a signal if they passed the limit on file size.
  WorkQueue().post([&writeFiles] { writeFiles(); });
  written.get();
}

bool Restoration::keepsFilesInMemory() const {
  return state_.options().scheduler.simulateTasks && state_.options().data.empty();
}

void Restoration::fill(api::NodeFiles& disks, const std::string& account) {
  std::vector<scheduler::Location>& jobFolders = files_[account].jobFolders;
  disks.restore([&](const api::SavedFileSink& sink) {
    snapshot_.forEachFile(account, [&](api::SavedFile file) {
      if (S_ISDIR(file.mode) && isJobFolder(file.path))
        jobFolders.push_back({file.disk, file.path});
      sink(std::move(file));
    });
  });
}

void Restoration::write(const std::string& account) {
  Files& files = files_[account];
  if (files.keptPath.empty() && snapshot_.hasFiles(account)) {
    files.temporary = std::make_shared<TemporaryFolder>();
  }
  Scratch scratch(files.keptPath, files.temporary);
  DiskFiles disks(scratch);
  fill(disks, account);
  if (!files.keptPath.empty()) flushTrees(DataFolder::holding(files.keptPath), {files.keptPath});
}

void Restoration::apply() {
  StateCopy(state_).load(snapshot_, roster_, StateCopy::readClock(snapshot_).now);
  for (LiveAccount* live : state_.accounts()) {
    Files& files = files_[live->name()];
    if (keepsFilesInMemory()) {
      live->nodes().withFiles([&](api::NodeFiles& memory) { fill(memory, live->name()); });
    }
    live->nodesName() = files.nodesName;
    files.keptPath.clear();
    if (files.temporary) live->adoptDisks(std::move(files.temporary));
    claimJobFolders(live->records(), files.jobFolders);
  }
}

}  // namespace batchite::emulator
