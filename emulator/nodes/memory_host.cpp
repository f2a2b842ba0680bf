#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <variant>

#include <sys/stat.h>

#include "emulator/nodes/disks/disk_copy.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/disks/listing.hpp"
#include "emulator/nodes/disks/memory_entry.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {
namespace {

using PathView = std::span<const std::string>;

/// Returns the folder at `path`, made if need be. Null if a file or a packed task is in the way.
MemoryFolder* makeFolders(MemoryFolder& root, PathView path, Time time) {
  MemoryFolder* folder = &root;
  for (const std::string& name : path) {
    const MemoryEntry* entry = folder->find(name);
    folder = (entry != nullptr ? *entry : folder->put(name, {MemoryFolder(), time})).folder();
    if (folder == nullptr) return nullptr;
  }
  return folder;
}

/// A packed task as a folder. Any other entry is returned as it is.
MemoryEntry unpacked(const MemoryEntry& entry) {
  const auto* task = std::get_if<PackedTask>(entry.content.get());
  if (task == nullptr) return entry;

  MemoryEntry root(MemoryFolder(), entry.time);
  for (const auto& [path, content] : taskEntries(task->os, task->output.get())) {
    const PathView folders = PathView(path).first(path.size() - (content ? 1 : 0));
    MemoryFolder* folder = makeFolders(*root.folder(), folders, entry.time);
    if (!content || folder == nullptr) continue;
    const MemoryEntry* old = folder->find(path.back());
    if (old != nullptr && old->folder() != nullptr) continue;
    folder->put(path.back(), {MemoryFile{task->output, *content}, entry.time});
  }
  return root;
}

std::optional<MemoryEntry> findEntry(MemoryEntry entry, PathView path) {
  for (const std::string& name : path) {
    const MemoryEntry parent = unpacked(entry);
    const MemoryEntry* child = parent.folder() != nullptr ? parent.folder()->find(name) : nullptr;
    if (child == nullptr) return std::nullopt;
    entry = *child;
  }
  return entry;
}

/// Unpacks the tasks along `path`, as far as it exists, so that what is under it can be changed.
void unpackAlong(MemoryFolder& root, PathView path) {
  MemoryFolder* folder = &root;
  for (const std::string& name : path) {
    MemoryEntry* entry = folder != nullptr ? folder->find(name) : nullptr;
    if (entry == nullptr) return;
    if (entry->folder() == nullptr) *entry = unpacked(*entry);
    folder = entry->folder();
  }
}

/// Subtracts the entries under `entry` from `allowance`, and returns whether they exceed it.
bool holdsMoreThan(const MemoryEntry& entry, int& allowance) {
  if (entry.folder() == nullptr) return false;
  return std::ranges::any_of(entry.folder()->children(), [&](const auto& child) {
    --allowance;
    return allowance < 0 || holdsMoreThan(child.entry, allowance);
  });
}

api::FileInfo describeEntry(const MemoryEntry& entry) {
  const MemoryFile* file = entry.file();
  return {.isDirectory = file == nullptr,
          .size = file != nullptr ? file->bytes.size() : 0,
          .created = entry.time,
          .modified = entry.time,
          .mode = file != nullptr ? S_IFREG | filePermissions : S_IFDIR | folderPermissions};
}

class MemoryStream final : public api::BodyStream {
 public:
  MemoryStream(MemoryFile file, std::uint64_t offset) : rest_(std::move(file)) {
    rest_.bytes.remove_prefix(std::min<std::uint64_t>(offset, rest_.bytes.size()));
  }

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = rest_.bytes.copy(buffer.data(), buffer.size());
    rest_.bytes.remove_prefix(count);
    return count;
  }

 private:
  MemoryFile rest_;
};

class ListedMemory final : public ListedFolder {
 public:
  explicit ListedMemory(const MemoryEntry& entry) : entry_(unpacked(entry)) {}

  void forEachName(const std::string& first, bool /*resumed*/,
                   const std::function<bool(const std::string&)>& visit) override {
    const auto& children = entry_.folder()->children();
    auto child = children.from(first);
    while (child != children.end() && visit(std::string(child->name))) ++child;
  }

  std::optional<api::FileInfo> describe(const std::string& name) override {
    return describeEntry(*entry_.folder()->find(name));
  }

  std::unique_ptr<ListedFolder> enter(const std::string& name) override {
    return std::make_unique<ListedMemory>(*entry_.folder()->find(name));
  }

 private:
  MemoryEntry entry_;
};

struct MemoryDisk {
  MemoryEntry root;
  /// The folder that holds the last task's directory. The next task mostly goes there too, and with
  /// thousands of nodes a search would miss the cache. Any other change may free it, so clears it.
  MemoryFolder* lastParent = nullptr;
  std::string lastParentText;
};

class MemoryFiles final : public api::NodeFiles {
 public:
  std::optional<api::OpenFile> open(const scheduler::Location& file, std::uint64_t offset,
                                    Node /*node*/) override {
    const auto path = parsePath(file.path);
    const auto entry = path ? findEntry(disk(file.disk).root, *path) : std::nullopt;
    if (!entry) return std::nullopt;
    api::OpenFile opened{describeEntry(*entry)};
    if (const MemoryFile* content = entry->file()) {
      opened.content = std::make_shared<MemoryStream>(*content, offset);
    }
    return opened;
  }

  std::vector<api::FileInfo> list(const scheduler::Location& directory,
                                  const api::FileListing& listing, Node /*node*/) override {
    const auto openFolder = [&](const PathNames& path) -> std::unique_ptr<ListedFolder> {
      const auto entry = findEntry(disk(directory.disk).root, path);
      return entry && entry->file() == nullptr ? std::make_unique<ListedMemory>(*entry) : nullptr;
    };
    return listPage(openFolder, directory.path, listing);
  }

  api::Removal remove(const scheduler::Location& file, bool recursive, Node /*node*/) override {
    const auto path = parsePath(file.path);
    return path ? removeAt(file.disk, *path, recursive) : api::Removal::notFound;
  }

  void save(const std::string& diskName, const api::SavedFileSink& sink) override {
    for (const api::FileInfo& info : list({diskName, ""}, {.recursive = true}, nullptr)) {
      const MemoryEntry entry = findEntry(disk(diskName).root, splitPath(info.name)).value();
      sink({diskName, info.name, info.mode, info.modified,
            std::string(entry.file() != nullptr ? entry.file()->bytes : "")});
    }
  }

  void restore(const std::function<void(const api::SavedFileSink&)>& source) override {
    source([this](api::SavedFile file) {
      if (file.disk == diskOwning(file.disk)) put(std::move(file));
    });
  }

  void leave(const scheduler::LeaveFiles& task) {
    const std::string_view text = task.directory.path;
    const auto path = parsePath(text);
    if (!path || path->empty()) return;
    MemoryDisk& home = disk(task.directory.disk, task.time);
    const std::string_view parentText = text.substr(0, text.rfind(path->back()));
    if (home.lastParent == nullptr || home.lastParentText != parentText) {
      home.lastParent = parentForChange(home, *path, task.time);
      home.lastParentText = parentText;
    }
    if (home.lastParent != nullptr)
      home.lastParent->put(path->back(), packedTasks_.entryFor({task.output, task.os}, task.time));
  }

  void leave(const scheduler::LeaveLog& log) {
    put({log.file.disk, log.file.path, S_IFREG | filePermissions, log.time, log.text});
  }

  /// Removes a task directory, and the job's folders above it once they are empty.
  void discard(const scheduler::Location& directory) {
    auto path = parsePath(directory.path);
    if (!path || !disks_.contains(directory.disk)) return;
    removeAndPrune(std::move(*path), [&](const PathNames& names, bool recursive) {
      return removeAt(directory.disk, names, recursive);
    });
  }

 private:
  void put(api::SavedFile file) {
    const auto path = parsePath(file.path);
    if (!path || path->empty() || (!S_ISDIR(file.mode) && !S_ISREG(file.mode))) return;
    MemoryFolder* parent = parentForChange(disk(file.disk, file.modified), *path, file.modified);
    if (parent == nullptr) return;
    if (S_ISDIR(file.mode)) {
      makeFolders(*parent, PathView(*path).last(1), file.modified);
      return;
    }
    const auto owner = std::make_shared<const scheduler::SimulatedOutput>(
        scheduler::SimulatedOutput{.standardOutput = std::move(file.content)});
    parent->put(path->back(), {MemoryFile{owner, owner->standardOutput}, file.modified});
  }

  MemoryDisk& disk(const std::string& name, Time time = {}) {
    auto entry = disks_.find(name);
    if (entry == disks_.end()) {
      entry = disks_.try_emplace(name, MemoryDisk{{MemoryFolder(), time}}).first;
      MemoryFolder& root = *entry->second.root.folder();
      for (const char* folder : standardFolders) makeFolders(root, splitPath(folder), time);
    }
    return entry->second;
  }

  static MemoryFolder* parentForChange(MemoryDisk& disk, PathView path, Time time) {
    disk.lastParent = nullptr;
    MemoryFolder& root = *disk.root.folder();
    const PathView parent = path.first(path.size() - 1);
    unpackAlong(root, parent);
    return makeFolders(root, parent, time);
  }

  api::Removal removeAt(const std::string& diskName, const PathNames& path, bool recursive) {
    MemoryDisk& home = disk(diskName);
    auto entry = findEntry(home.root, path);
    if (!entry) return api::Removal::notFound;
    if (!recursive && entry->file() == nullptr && !unpacked(*entry).folder()->children().empty()) {
      return api::Removal::notEmpty;
    }
    if (path.empty()) {
      disks_.erase(diskName);
    } else {
      parentForChange(home, path, entry->time)->erase(path.back());
    }
    // Freeing a million entries would hold up the event loop.
    int allowance = 200;
    if (holdsMoreThan(*entry, allowance)) disposer_.post([garbage = std::move(*entry)] {});
    return api::Removal::removed;
  }

  std::map<std::string, MemoryDisk> disks_;
  PackedTasks packedTasks_;
  WorkQueue disposer_;
};

class MemoryHost final : public NodeHost {
 public:
  /// No process runs here, so there is none to start or kill.
  void apply(scheduler::Effect effect) override {
    if (const auto* task = std::get_if<scheduler::LeaveFiles>(&effect)) files_.leave(*task);
    if (const auto* log = std::get_if<scheduler::LeaveLog>(&effect)) files_.leave(*log);
    if (const auto* removal = std::get_if<scheduler::RemoveFiles>(&effect)) {
      files_.discard(removal->directory);
    }
  }

  void withFiles(std::function<void(api::NodeFiles&)> work) override { work(files_); }

 private:
  MemoryFiles files_;
};

}  // namespace

std::unique_ptr<NodeHost> makeMemoryHost() {
  return std::make_unique<MemoryHost>();
}

}  // namespace batchite::emulator
