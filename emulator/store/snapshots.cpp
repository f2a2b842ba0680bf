#include "emulator/store/snapshots.hpp"

#include <cstdio>
#include <filesystem>
#include <future>
#include <mutex>
#include <optional>
#include <random>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/stored/management_rows.hpp"
#include "emulator/engine.hpp"
#include "emulator/nodes/descriptor.hpp"
#include "emulator/store/state_copy.hpp"

namespace batchite::emulator {
namespace {

constexpr std::uint64_t maxSnapshotFileBytes = 256U << 20U;

/// A task may be writing to it, so it is taken as far as it goes now.
std::string readForSnapshot(api::NodeFiles& files, const scheduler::Location& file) {
  const std::optional<api::OpenFile> opened = files.open(file, 0);
  if (!opened || !opened->content) return {};
  if (opened->info.size > maxSnapshotFileBytes) {
    throw std::runtime_error(
        fmt::format("{} on {} is larger than the 256 MiB that a snapshot takes of one file",
                    file.path, file.disk));
  }
  std::string content(opened->info.size, '\0');
  std::span<char> rest(content);
  while (const std::size_t count = rest.empty() ? 0 : opened->content->read(rest)) {
    rest = rest.subspan(count);
  }
  content.resize(content.size() - rest.size());
  return content;
}

/// A snapshot on its way to its file. Each account adds its part, from any thread.
class SnapshotDraft {
 public:
  SnapshotDraft(const std::string& file, api::stored::Rows rows, std::size_t accounts)
      : file_(file),
        draft_{fmt::format("{}.{:08x}.tmp", file, std::random_device()())},
        database_(draft_.path, Database::Use::writeSnapshot),
        rows_(std::move(rows)),
        accountsLeft_(accounts) {}

  /// Returns the cause of a failure, or nothing. The last account's part completes the file.
  std::string addFiles(const std::string& account, const std::set<std::string>& disks,
                       api::NodeFiles& files) try {
    const std::scoped_lock lock(mutex_);
    for (const std::string& disk : disks) {
      for (const api::FileInfo& info : files.list({disk, ""}, {.recursive = true})) {
        database_.addFile(account, disk, info,
                          info.isDirectory ? "" : readForSnapshot(files, {disk, info.name}));
      }
    }
    if (--accountsLeft_ > 0) return {};
    database_.commit(rows_);
    if (std::rename(draft_.path.c_str(), file_.c_str()) != 0) throwSystemError("write", file_);
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }

 private:
  struct Temporary {
    std::string path;
    ~Temporary() { std::remove(path.c_str()); }
  };

  std::string file_;
  Temporary draft_;
  std::mutex mutex_;
  Database database_;
  api::stored::Rows rows_;
  std::size_t accountsLeft_;
};

}  // namespace

void saveSnapshotOf(Engine& engine, const std::string& file,
                    std::function<void(std::string)> done) {
  std::error_code missing;
  if (std::filesystem::exists(file, missing) && std::filesystem::file_size(file, missing) != 0 &&
      !Database::isSnapshot(file)) {
    throw std::runtime_error(file + " exists and is not a snapshot, so it is not replaced");
  }
  const auto& accounts = engine.accounts();
  const StateCopy copy(engine);
  api::stored::Rows rows;
  StateCopy::save(copy.roster(), rows);
  StateCopy::save(copy.clock(), rows);
  if (auto* state = engine.management().state()) api::stored::saveWholeManagement(*state, rows);
  for (const auto& [name, hosted] : accounts)
    copy.saveWhole(*hosted, /*withGivenRules=*/true, rows);

  const auto draft = std::make_shared<SnapshotDraft>(file, std::move(rows), accounts.size());
  struct Outcome {
    std::size_t left;
    std::string failure;
    std::function<void(std::string)> done;
  };
  const auto outcome = std::make_shared<Outcome>(Outcome{accounts.size(), "", std::move(done)});
  for (const auto& [name, hosted] : accounts) {
    hosted->withFiles(
        [draft, account = name, disks = hosted->diskNames()](api::NodeFiles& files) {
          return api::Response{.note = draft->addFiles(account, disks, files)};
        },
        [outcome](const api::Response& response) {
          if (outcome->failure.empty()) outcome->failure = response.note;
          if (--outcome->left == 0) outcome->done(outcome->failure);
        });
  }
}

std::unique_ptr<Database> openSnapshot(Engine& engine, const std::string& file) {
  auto snapshot = std::make_unique<Database>(file, Database::Use::readSnapshot);
  if (!StateCopy(engine).readRoster(*snapshot)) throw std::runtime_error(file + " holds no state");
  return snapshot;
}

void loadSnapshot(Engine& engine, Database& snapshot) {
  StateCopy copy(engine);
  copy.load(snapshot, copy.readRoster(snapshot).value(), StateCopy::readClock(snapshot).now);
  for (const auto& [name, hosted] : engine.accounts()) {
    const auto putFiles = std::make_shared<std::packaged_task<void(api::NodeFiles&)>>(
        [&snapshot, &account = name, disks = hosted->diskNames()](api::NodeFiles& files) {
          snapshot.forEachFile(account,
                               [&](const auto& disk, const auto& info, std::string content) {
                                 if (disks.contains(disk))
                                   files.put(disk, info, std::move(content));
                               });
        });
    std::future<void> put = putFiles->get_future();
    hosted->nodes().withFiles([putFiles](api::NodeFiles& files) { (*putFiles)(files); });
    put.get();
  }
}

}  // namespace batchite::emulator
