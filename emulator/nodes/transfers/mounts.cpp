#include "emulator/nodes/transfers/mounts.hpp"

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include <sys/stat.h>
#include <unistd.h>

#include "api/http/message.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/transfers/local_files.hpp"

namespace batchite::emulator {
namespace {

/// Mounts of one container share a folder only if they show the same blobs with the same rights.
/// Otherwise a writable mount would upload what was changed through a read-only one.
std::string blobViewOf(const scheduler::Mount& mount) {
  const NameValues sas = sasOf(*mount.blobs);
  const std::string_view rights = api::findNoCase(sas, "sp").value_or("rwdl");
  std::string view = subdirectoryOf(*mount.blobs);
  if (!view.empty()) view.insert(0, "/");
  for (const char right : {'w', 'd'}) {
    if (mount.readOnly || rights.find(right) == std::string_view::npos) view += {'?', right};
  }
  // A stored access policy has rights that the SAS does not show.
  return view.append(api::findNoCase(sas, "si").value_or(""));
}

}  // namespace

bool showsBlobs(const StorageOptions& options, const scheduler::Mount& mount) {
  return mount.blobs && options.account && !options.mounts.contains(mount.path);
}

NameValues sasOf(const scheduler::BlobSource& source) {
  return queryOf(source.sasKey.starts_with('?') ? source.sasKey : '?' + source.sasKey);
}

std::string subdirectoryOf(const scheduler::BlobSource& source) {
  constexpr std::string_view flag = "--subdirectory";
  const std::size_t start = source.options.find(flag);
  if (start == std::string::npos) return "";
  std::string_view rest = std::string_view(source.options).substr(start + flag.size());
  takePart(rest, "= ");
  const bool isQuoted = rest.starts_with('"') || rest.starts_with('\'');
  const std::string_view end = isQuoted ? rest.substr(0, 1) : " \t";
  std::string prefix;
  for (const std::string& name : splitPath(takePart(rest = rest.substr(isQuoted ? 1 : 0), end)))
    prefix += name + '/';
  return prefix;
}

std::string mountedFolder(const StorageOptions& options, const scheduler::Mount& mount,
                          const std::string& diskPath) {
  const auto given = options.mounts.find(mount.path);
  if (given != options.mounts.end()) return given->second;
  const std::string view = showsBlobs(options, mount) ? blobViewOf(mount) : "";
  return std::filesystem::path(diskPath).replace_filename(".mount-" +
                                                          shortDigest(mount.source + view));
}

void attachMount(const StorageOptions& options, const scheduler::Mount& mount,
                 const std::string& diskPath, bool asLink) {
  describingFailure(TransferFault::mountFailed, {{"MountConfigurationPath", mount.path}}, [&] {
    const std::string folder = mountedFolder(options, mount, diskPath);
    if (!options.mounts.contains(mount.path)) std::filesystem::create_directory(folder);
    if (!std::filesystem::is_directory(folder)) {
      throw std::runtime_error("The folder " + folder + " does not exist");
    }
    const DiskEntry entry =
        placeEntry(openConfined(diskPath, "fsmounts", {}), confinedPath(mount.path));
    const auto present = describeFile(entry.folder, entry.name);
    if (present && S_ISLNK(present->mode)) {
      // A node that was kept in a data folder may have been made under another config.
      if (asLink && readLink(entry.folder, entry.name) == folder) return;
      ::unlinkat(entry.folder.get(), entry.name.c_str(), 0);
    }
    if (!asLink) {
      makeFolder(entry.folder, entry.name);
      return;
    }
    ::unlinkat(entry.folder.get(), entry.name.c_str(), AT_REMOVEDIR);
    if (::symlinkat(folder.c_str(), entry.folder.get(), entry.name.c_str()) != 0) {
      throwSystemError("mount", mount.path);
    }
  });
}

}  // namespace batchite::emulator
