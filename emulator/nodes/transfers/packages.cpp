#include "emulator/nodes/transfers/packages.hpp"

#include <cstdio>
#include <optional>
#include <stdexcept>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/transfers/local_files.hpp"
#include "emulator/nodes/transfers/unpacking.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {
namespace {

std::optional<std::string> localSourceOf(const StorageOptions& options,
                                         const scheduler::Package& package) {
  const auto versions = options.localPackages.find(package.application);
  if (versions == options.localPackages.end()) return std::nullopt;
  const auto found = versions->second.find(package.version);
  return found != versions->second.end() ? std::optional(found->second) : std::nullopt;
}

void downloadZip(StorageClient& http, const std::string& url, const DiskEntry& entry) {
  Descriptor file;
  std::int64_t size = 0;
  const auto create = [&](const HttpAnswer& /*answer*/) {
    file = createFile(entry, filePermissions);
    size = 0;
  };
  const auto append = [&](std::string_view piece) {
    size += std::ssize(piece);
    if (size > maxPackageBytes) throw std::runtime_error("The package is over 4 GiB");
    appendToFile(file, entry.name, piece);
  };
  const HttpAnswer answer = http.send({.url = url, .onHead = create, .onBody = append});
  if (!answer.succeeded()) throw std::runtime_error(summaryOf(answer));
}

/// A folder to work in, beside the package's own.
class PackageWorkshop {
 public:
  explicit PackageWorkshop(std::string path) : path_(std::move(path)) {
    // A data folder may hold that of an emulator that was killed.
    supervisor::removeTree(AT_FDCWD, path_.c_str());
    if (::mkdir(path_.c_str(), S_IRWXU) != 0) throwSystemError("make the folder", path_);
  }
  PackageWorkshop(const PackageWorkshop&) = delete;
  PackageWorkshop& operator=(const PackageWorkshop&) = delete;
  ~PackageWorkshop() { supervisor::removeTree(AT_FDCWD, path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void buildPackageFolder(TransferContext& context, const std::string& batchAccount,
                        const scheduler::Package& package, const std::string& folder) {
  const StorageOptions& options = context.options;
  const PackageWorkshop workshop(folder + "+partial");
  const Disk bench = openConfined(workshop.path(), context.stop);
  std::optional<std::string> source = localSourceOf(options, package);
  if (!source && options.account) {
    const std::string blob = packageBlobPath(batchAccount, package.application, package.version);
    downloadZip(context.http, urlWithOwnAccess(*options.account, blob), placeEntry(bench, {"zip"}));
    source = workshop.path() + "/zip";
  }
  const std::string content = workshop.path() + "/content";
  makeFolder(placeEntry(bench, {}).folder, "content");
  // With no storage linked, a package can be activated with nothing in it.
  if (source) unpackPackage(*source, openConfined(content, context.stop), context.stop);
  if (::rename(content.c_str(), folder.c_str()) != 0) throwSystemError("make the folder", folder);
}

}  // namespace

/// The sole right to make one folder.
class PackageInstaller::Turn {
 public:
  Turn(PackageInstaller& installer, const std::string& folder, const std::stop_token& stop)
      : installer_(installer), folder_(folder) {
    std::unique_lock lock(installer.mutex_);
    installer.turnEnded_.wait(lock, stop, [&] { return !installer.busyFolders_.contains(folder); });
    throwIfStopped(stop);
    installer.busyFolders_.insert(folder);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(installer_.mutex_);
    installer_.busyFolders_.erase(folder_);
    installer_.turnEnded_.notify_all();
  }

 private:
  PackageInstaller& installer_;
  const std::string& folder_;
};

bool isInstalled(const scheduler::Package& package, const std::string& diskPath) {
  return ::access((diskPath + '/' + package.folder).c_str(), F_OK) == 0;
}

void PackageInstaller::install(TransferContext& context, const scheduler::Package& package) {
  const NameValues details{{"ApplicationId", package.application}, {"Version", package.version}};
  describingFailure(TransferFault::packageFailed, details, [&] {
    const std::string folder = context.diskPath + '/' + package.folder;
    const Turn turn(*this, folder, context.stop);
    if (isInstalled(package, context.diskPath)) return;
    buildPackageFolder(context, batchAccount_, package, folder);
  });
}

}  // namespace batchite::emulator
