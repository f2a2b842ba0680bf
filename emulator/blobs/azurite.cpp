#include "emulator/blobs/azurite.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/auth/shared_key.hpp"
#include "base/base64.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::seconds azuritePatience(120);

/// Returns false if `isDone` has not come true before the time-out.
bool awaitAzurite(const std::function<bool()>& isDone) {
  const auto deadline = std::chrono::steady_clock::now() + azuritePatience;
  for (; !isDone(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

/// The key and addresses of earlier starts, kept so that their URLs and connection strings still
/// work. The file has a line for each.
struct AzuriteAccess {
  std::string key;
  std::vector<std::string> servers;  ///< Such as `http://127.0.0.1:40000`. The first is preferred.
};

AzuriteAccess readAzuriteAccess(const std::string& path) {
  if (!std::filesystem::exists(path)) return {api::randomKey()};
  const std::string text = readIfPossible(path);
  std::string_view rest = text;
  AzuriteAccess access{std::string(takePart(rest, "\n"))};
  while (!rest.empty()) access.servers.emplace_back(takePart(rest, "\n"));
  if (access.servers.empty() || !decodeBase64(access.key)) {
    throw std::runtime_error(path + " is damaged; remove it to get a new key and port");
  }
  return access;
}

/// Empty if another holds the lock.
Descriptor lockedFolder(const std::string& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && tryToLock(folder.get(), FileLock::sole)) return folder;
  if (errno != EWOULDBLOCK) throwSystemError("lock", path);
  return Descriptor();
}

/// Makes `blobs/azurite` in the data folder, and returns the lock on `blobs`.
Descriptor takeKeptBlobs(const std::string& dataFolder) {
  namespace fs = std::filesystem;
  for (const std::string& folder :
       {dataFolder, dataFolder + "/blobs", dataFolder + "/blobs/azurite"}) {
    std::error_code error;
    if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
    if (error) throw std::system_error(error, "Cannot make the data folder " + dataFolder);
  }
  Descriptor lock = lockedFolder(dataFolder + "/blobs");
  // The Azurite of an emulator that was killed may still be saving.
  if (!lock || !awaitAzurite([&] {
        return static_cast<bool>(lockedFolder(dataFolder + "/blobs/azurite"));
      })) {
    throw std::runtime_error(
        fmt::format("the data folder {} is in use by another emulator", dataFolder));
  }
  return lock;
}

Launch planAzurite(const std::vector<StorageAccount>& accounts, const std::string& folder,
                   const std::string& port) {
  const char* path = std::getenv("PATH");
  Launch plan{
      .run = 1,
      .workingDirectory = folder,
      .outputFile = folder + "/log.txt",
      .errorFile = folder + "/log.txt",
      .arguments = {"azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", port, "--location",
                    folder, "--silent", "--disableTelemetry", "--skipApiVersionCheck"},
      .variables = {{"PATH", fmt::format("{}:node_modules/.bin", path ? path : "/usr/bin")}}};
  for (const StorageAccount& account : accounts)
    plan.variables["AZURITE_ACCOUNTS"] += fmt::format("{}:{};", account.name, account.key);
  // Version managers' shims for `node` need `HOME`.
  if (const char* home = std::getenv("HOME")) plan.variables["HOME"] = home;
  try {
    plan.program = findProgram("azurite-blob", plan.variables, std::filesystem::current_path());
  } catch (const LaunchError&) {
    throw std::runtime_error(
        "azurite: azurite-blob is neither on PATH nor in node_modules/.bin; "
        "`npm install -g azurite` installs it");
  }
  return plan;
}

std::optional<std::string> announcedUrl(std::string_view log) {
  constexpr std::string_view phrase = "listens on ";
  const std::size_t start = log.find(phrase);
  const std::size_t end = log.find('\n', start);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(log.substr(0, end).substr(start + phrase.size()));
}

}  // namespace

Azurite::Azurite(StorageOptions& options, const std::string& dataFolder) : live_(options.live) {
  const bool isKept = !dataFolder.empty();
  if (isKept) lock_ = takeKeptBlobs(dataFolder);
  const std::string folder = isKept ? dataFolder + "/blobs/azurite" : temporary_.emplace().path();
  const std::string accessFile = dataFolder + "/blobs/access";
  AzuriteAccess access = isKept ? readAzuriteAccess(accessFile) : AzuriteAccess{api::randomKey()};
  const std::string name = options.names.empty() ? "devstoreaccount1" : options.names.front().name;
  options.account = {name, access.key, '/' + name};

  const auto startOn = [&](const std::string& port) {
    Launch plan = planAzurite(options.holders(), folder, port);
    plan.keepsFiles = isKept;
    plan.answersClients = true;
    return start(plan);
  };
  std::optional<std::string> url;
  if (!access.servers.empty()) {
    const std::string& usual = access.servers.front();
    url = startOn(usual.substr(usual.rfind(':') + 1));
    if (!url) {
      portWarning_ = fmt::format(
          "{} is taken, so Azurite has another port for now; tasks' URLs still work", usual);
    }
  }
  if (!url) url = startOn("0");
  if (!url) throw std::runtime_error("azurite: no port is free");
  options.account->endpoint.insert(0, *url);
  options.formerServers = access.servers;
  if (isKept && std::ranges::count(access.servers, *url) == 0) {
    access.servers.push_back(*url);
    writePrivately(accessFile,
                   fmt::format("{}\n{}\n", access.key, fmt::join(access.servers, "\n")));
  }
}

Azurite::~Azurite() {
  const std::scoped_lock lock(mutex_);
  onDeath_ = nullptr;
}

void Azurite::onDeath(OnDeath report) {
  const std::scoped_lock lock(mutex_);
  onDeath_ = std::move(report);
  if (!death_.empty()) announceDeath();
}

std::optional<std::string> Azurite::start(const Launch& plan) {
  supervisor_.reset();
  ended_ = false;
  death_.clear();
  std::filesystem::remove(plan.outputFile);
  supervisor_.emplace(temporary_ ? temporary_->path() : "",
                      [this](const scheduler::ProcessEnded& end) { noteEnd(end); });
  if (!supervisor_->launch(plan)) ended_ = true;
  std::string log;
  awaitAzurite([&] {
    const bool ended = ended_;
    log = readIfPossible(plan.outputFile);
    return ended || announcedUrl(log);
  });
  if (auto url = announcedUrl(log); url && !ended_) return url;
  if (log.find("EADDRINUSE") != std::string::npos) return std::nullopt;
  std::ranges::replace(log, '\n', ' ');
  throw std::runtime_error(
      fmt::format("azurite: {} did not start: {}", plan.program, log.substr(0, 500)));
}

void Azurite::noteEnd(const scheduler::ProcessEnded& end) {
  const std::scoped_lock lock(mutex_);
  const int* code = std::get_if<int>(&end.outcome);
  const std::string how = code == nullptr ? "with its supervisor"
                          : *code < 0     ? fmt::format("by signal {}", -*code)
                                          : fmt::format("with exit code {}", *code);
  death_ = fmt::format("Azurite has ended {}, so storage is down until batchite is restarted", how);
  if (onDeath_) announceDeath();
  ended_ = true;
}

void Azurite::announceDeath() {
  live_->setFailure(death_);
  onDeath_(death_);
}

}  // namespace batchite::emulator
