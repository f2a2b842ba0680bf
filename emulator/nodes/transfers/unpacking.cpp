#include "emulator/nodes/transfers/unpacking.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/transfers/local_files.hpp"
#include "emulator/nodes/transfers/utf8_locale.hpp"

namespace batchite::emulator {
namespace {

/// Used whatever the zip file says, because most zip tools record no permission to execute.
constexpr unsigned packageFileMode = 0770;
constexpr std::size_t archivePieceBytes = 64UL * 1024;

struct PackageEntry {
  std::string name;
  unsigned type = 0;
  std::int64_t size = 0;
  std::string linkTarget;
};

/// Reads a zip file, or a folder as `zip -r` would pack it.
class PackageReader {
 public:
  explicit PackageReader(const std::string& source)
      : folderPrefix_(std::filesystem::is_directory(source) ? source.size() + 1 : 0),
        reader_(folderPrefix_ > 0 ? archive_read_disk_new() : archive_read_new(),
                archive_read_free) {
    if (folderPrefix_ > 0) {
      archive_read_disk_set_symlink_logical(reader_.get());
      check(archive_read_disk_open(reader_.get(), source.c_str()));
    } else {
      archive_read_support_format_zip_seekable(reader_.get());
      check(archive_read_open_filename(reader_.get(), source.c_str(), archivePieceBytes));
    }
  }

  bool next(PackageEntry& entry) {
    archive_entry* header = nullptr;
    if (check(archive_read_next_header(reader_.get(), &header)) == ARCHIVE_EOF) return false;
    if (folderPrefix_ > 0) archive_read_disk_descend(reader_.get());
    const char* path = archive_entry_pathname(header);
    const char* link = archive_entry_symlink(header);
    if (path == nullptr) throw std::runtime_error("The package has a name that is not UTF-8");
    entry = {std::string(path).erase(0, folderPrefix_), archive_entry_filetype(header),
             archive_entry_size(header), link != nullptr ? link : ""};
    return true;
  }

  /// Empty at the entry's end.
  std::string_view readPiece() {
    const la_ssize_t count = archive_read_data(reader_.get(), piece_.data(), piece_.size());
    if (count < 0) check(ARCHIVE_FATAL);
    return {piece_.data(), static_cast<std::size_t>(count)};
  }

 private:
  int check(int status) {
    if (status >= ARCHIVE_WARN) return status;
    const char* reason = archive_error_string(reader_.get());
    throw std::runtime_error(fmt::format("The package cannot be read as a {}: {}",
                                         folderPrefix_ > 0 ? "folder" : "zip file",
                                         reason != nullptr ? reason : "it is damaged"));
  }

  std::size_t folderPrefix_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_;
  std::vector<char> piece_ = std::vector<char>(archivePieceBytes);
};

void spendPackageBytes(std::int64_t& left, std::int64_t bytes) {
  if (bytes < 0 || bytes > left) throw std::runtime_error("The package unpacks to over 4 GiB");
  left -= bytes;
}

/// Refuses a package whose headers already show a problem, before anything is written.
void inspectPackage(const std::string& source, const std::stop_token& stop) {
  PackageReader reader(source);
  std::int64_t bytesLeft = maxPackageBytes;
  int entries = 0;
  for (PackageEntry entry; reader.next(entry); throwIfStopped(stop)) {
    if (entry.name.starts_with('/')) {
      throw std::runtime_error(fmt::format("The path {} would leave its folder", entry.name));
    }
    confinedPath(entry.name);
    if (entry.linkTarget.starts_with('/')) {
      throw std::runtime_error(fmt::format("The link {} has an absolute target", entry.name));
    }
    spendPackageBytes(bytesLeft, entry.size);
    if (++entries > maxPackageEntries) {
      throw std::runtime_error("The package has over 200,000 entries");
    }
  }
}

/// Runs last, because a link's destination is known only once all links exist.
void checkPackageLinks(const std::vector<std::string>& links, const Disk& target) {
  for (const std::string& name : links) {
    if (target.find(confinedPath(name), Disk::Walk::follow)) continue;
    throw std::runtime_error(fmt::format("The link {} leads to no folder of the package", name));
  }
}

}  // namespace

void unpackPackage(const std::string& source, const Disk& target, const std::stop_token& stop) {
  const Utf8Locale utf8;
  inspectPackage(source, stop);

  PackageReader reader(source);
  std::int64_t bytesLeft = maxPackageBytes;
  std::vector<std::string> links;
  for (PackageEntry entry; reader.next(entry); throwIfStopped(stop)) {
    const DiskEntry place = placeEntry(target, confinedPath(entry.name));
    if (S_ISDIR(entry.type)) {
      makeFolder(place.folder, place.name);
    } else if (S_ISLNK(entry.type)) {
      if (::symlinkat(entry.linkTarget.c_str(), place.folder.get(), place.name.c_str()) != 0) {
        throwSystemError("make the link", entry.name);
      }
      links.push_back(entry.name);
    } else if (S_ISREG(entry.type)) {
      const Descriptor file = createFile(place, packageFileMode);
      for (std::string_view piece; !(piece = reader.readPiece()).empty(); throwIfStopped(stop)) {
        spendPackageBytes(bytesLeft, std::ssize(piece));
        appendToFile(file, entry.name, piece);
      }
    }
  }
  checkPackageLinks(links, target);
}

}  // namespace batchite::emulator
