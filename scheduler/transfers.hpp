#pragma once

#include <cstdint>
#include <string>

#include "base/text.hpp"

// What a command takes in and gives out, besides its exit code.

namespace batchite::scheduler {

struct ResourceFile {
  enum class Source : std::uint8_t { url, container, autoStorage };

  Source source = Source::url;
  std::string address;  ///< A URL; for `autoStorage`, a container's name.
  std::string blobPrefix;
  std::string filePath;  ///< For a container, the folder that takes its blobs.
  unsigned mode = 0770;
  bool byIdentity = false;  ///< The node's managed identity gives access.
  bool inTaskRoot = false;  ///< `filePath` starts at the task directory, and not at its `wd`.
};

struct OutputFile {
  std::string pattern;
  std::string containerUrl;
  std::string path;
  NameValues headers;
  bool byIdentity = false;
  bool onSuccess = true;
  bool onFailure = true;
};

struct PackageReference {
  std::string application;
  std::string version;  ///< Empty for the default one.
};

/// The package that a reference led to.
struct Package {
  std::string application;
  std::string version;
  bool asDefault = false;  ///< The reference named no version.
  std::string folder;      ///< From the node's root. Each activation has its own.
};

struct Mount {
  std::string path;    ///< Under `fsmounts`.
  std::string source;  ///< Names the file system: two mounts of one source show the same files.
  bool readOnly = false;
};

enum class TransferFault : std::uint8_t {
  blobNotFound,
  blobDenied,
  containerNotFound,
  containerDenied,
  downloadTimedOut,
  downloadFailed,
  folderNotCreated,
  fileNotCreated,
  fileNotWritten,
  diskFull,
  packageFailed,
  mountFailed,
  uploadContainerNotFound,
  uploadDenied,
  uploadFailed,
};

struct TransferFailure {
  TransferFault fault = TransferFault::downloadFailed;
  NameValues details;        ///< What was being moved, by Azure's names.
  std::string reason;        ///< In a sentence for the user.
  bool isEmulators = false;  ///< Through no fault of the task.
};

}  // namespace batchite::scheduler
