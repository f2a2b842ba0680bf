#include "emulator/nodes/transfers/packages.hpp"

#include <cstdio>
#include <optional>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>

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
  explicit PackageWorkshop(const DiskEntry& package)
      : parent_(package.folder), name_(package.name + "+partial") {
    // A killed emulator may have left this folder in the data folder.
    supervisor::removeTree(parent_.get(), name_.c_str());
    makeFolder(parent_, name_);
  }
  PackageWorkshop(const PackageWorkshop&) = delete;
  PackageWorkshop& operator=(const PackageWorkshop&) = delete;
  ~PackageWorkshop() { supervisor::removeTree(parent_.get(), name_.c_str()); }

  [[nodiscard]] DiskEntry entry(std::string name) const {
    DiskEntry entry{openFolder(parent_, name_), std::move(name)};
    if (!entry.folder) throwSystemError("make the folder", name_);
    return entry;
  }

 private:
  const Descriptor& parent_;
  std::string name_;
};

void buildPackageFolder(TransferContext& context, const std::string& batchAccount,
                        const scheduler::Package& package) {
  const StorageOptions& options = context.options;
  const DiskEntry place =
      placeEntry(Disk(openFolder(context.diskPath, /*followLink=*/false), context.diskPath),
                 splitPath(package.folder));
  const PackageWorkshop workshop(place);
  const DiskEntry zip = workshop.entry("zip");
  std::optional<std::string> source = localSourceOf(options, package);
  if (!source && options.account) {
    const std::string blob = packageBlobPath(batchAccount, package.application, package.version);
    downloadZip(context.http, urlWithOwnAccess(*options.account, blob), zip);
    source = pathTo(zip.folder) + '/' + zip.name;
  }
  const DiskEntry content = workshop.entry("content");
  makeFolder(content.folder, content.name);
  // With no storage linked, a package can be activated with nothing in it.
  if (source)
    unpackPackage(*source, {openFolder(content.folder, content.name), package.folder},
                  context.stop);
  if (::renameat(content.folder.get(), content.name.c_str(), place.folder.get(),
                 place.name.c_str()) != 0)
    throwSystemError("make the folder", package.folder);
}

}  // namespace

/// A lock that lets one run at a time install into a folder.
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
  try {
    const Disk disk(openFolder(diskPath, /*followLink=*/false), diskPath);
    return static_cast<bool>(disk.findFolder(splitPath(package.folder)));
  } catch (const std::system_error&) {
    return false;  // Installing it will report the cause.
  }
}

void PackageInstaller::install(TransferContext& context, const scheduler::Package& package) {
  const NameValues details{{"ApplicationId", package.application}, {"Version", package.version}};
  describingFailure(TransferFault::packageFailed, details, [&] {
    const std::string folder = context.diskPath + '/' + package.folder;
    const Turn turn(*this, folder, context.stop);
    if (isInstalled(package, context.diskPath)) return;
    buildPackageFolder(context, batchAccount_, package);
  });
}

}  // namespace batchite::emulator
