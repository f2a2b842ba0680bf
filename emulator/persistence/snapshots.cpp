#include "emulator/persistence/snapshots.hpp"

#include <cstdio>
#include <filesystem>
#include <mutex>
#include <optional>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "api/ports/host.hpp"
#include "emulator/persistence/state_copy.hpp"
#include "emulator/platform/flush.hpp"

namespace batchite::emulator {
namespace {

/// A snapshot on its way to its file. Each account adds its part, from any thread.
class SnapshotDraft {
 public:
  SnapshotDraft(const std::string& file, api::rows::Rows rows, std::size_t accounts)
      : draft_{fmt::format("{}.{:08x}.tmp", file, std::random_device()())},
        database_(draft_.path, Database::Use::writeSnapshot),
        rows_(std::move(rows)),
        accountsLeft_(accounts) {}

  /// Returns the cause of a failure, or nothing. The last account's part completes the draft.
  std::string addFiles(const std::string& account, const std::set<std::string>& disks,
                       api::NodeFiles& files) try {
    const std::scoped_lock lock(mutex_);
    for (const std::string& disk : disks) {
      files.save(disk, [&](const api::SavedFile& file) { database_.addFile(account, file); });
    }
    if (--accountsLeft_ == 0) database_.commit(std::exchange(rows_, {}));
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }

  /// Returns the cause of a failure, or nothing.
  [[nodiscard]] std::string publishAs(const std::string& file) const try {
    std::filesystem::rename(draft_.path, file);
    flushFolder(std::filesystem::absolute(file).parent_path());
    return {};
  } catch (const std::system_error& error) {
    return fmt::format("Cannot write {}: {}", file, error.code().message());
  }

 private:
  struct Temporary {
    std::string path;
    ~Temporary() { std::remove(path.c_str()); }
  };

  Temporary draft_;
  std::mutex mutex_;
  Database database_;
  api::rows::Rows rows_;
  std::size_t accountsLeft_;
};

std::shared_ptr<SnapshotDraft> beginSnapshot(LiveState& state, const std::string& file) try {
  std::error_code missing;
  if (std::filesystem::exists(file, missing) && std::filesystem::file_size(file, missing) != 0 &&
      !Database::isSnapshot(file)) {
    throw std::invalid_argument(file + " exists and is not a snapshot, so it is not replaced");
  }
  return std::make_shared<SnapshotDraft>(file, StateCopy(state).saveAll(), state.accounts().size());
} catch (const std::system_error& error) {
  throw std::invalid_argument(fmt::format("Cannot write {}: {}", file, error.code().message()));
}

}  // namespace

void saveSnapshotOf(LiveState& state, const std::string& file,
                    std::function<void(std::string)> done) {
  struct Outcome {
    std::size_t left;
    std::shared_ptr<SnapshotDraft> draft;
    std::string failure;
  };
  const auto outcome =
      std::make_shared<Outcome>(Outcome{state.accounts().size(), beginSnapshot(state, file)});
  const api::Reply takePart = [&state, resets = state.resets(), outcome, file,
                               done = std::move(done)](const api::Response& part) {
    std::string& failure = outcome->failure;
    if (failure.empty()) failure = part.note;
    if (--outcome->left > 0) return;
    // After a reset, the saved files would not belong with the saved records.
    if (failure.empty() && resets != state.resets()) failure = "The state was replaced meanwhile";
    if (failure.empty()) failure = outcome->draft->publishAs(file);
    outcome->draft.reset();
    done(failure);
  };
  for (LiveAccount* live : state.accounts()) {
    live->identity().host().withFiles(
        [&draft = *outcome->draft, account = live->name(),
         disks = diskNamesOf(live->records())](api::NodeFiles& files) {
          return api::Response{.note = draft.addFiles(account, disks, files)};
        },
        takePart);
  }
}

std::unique_ptr<Database> openSnapshot(LiveState& state, const std::string& file) {
  auto snapshot = std::make_unique<Database>(file, Database::Use::readSnapshot);
  const StateCopy copy(state);
  const std::optional<Roster> roster = copy.readRoster(*snapshot);
  if (!roster) throw std::runtime_error(file + " holds no state");
  StateCopy::readClock(*snapshot);
  copy.check(*snapshot, *roster);
  return snapshot;
}

}  // namespace batchite::emulator
