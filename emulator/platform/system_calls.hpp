#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <fcntl.h>

#include "api/ports/node_files.hpp"
#include "base/io/descriptor.hpp"

// What the emulator does with files and sockets that POSIX has no call for.

namespace batchite::emulator {

/// A flag for `open`: the file is neither read nor written, which takes no right to do either.
inline constexpr int handleOnly = O_PATH;

/// Whether `errno` means that a path leads to nothing.
bool isMissing(int error);

// These three throw `std::system_error`. A folder is opened only to be walked, which takes no right
// to read it.
Descriptor openFolder(const std::string& path, bool followLink);
/// Empty if `name` is missing or is not a folder. A link is not one.
Descriptor openFolder(const Descriptor& parent, const std::string& name);
/// Describes `name`, or with an empty name `parent` itself, be it a link or a pipe.
std::optional<api::FileInfo> describeFile(const Descriptor& parent, const std::string& name);

/// False if either is empty.
bool isSameFile(const Descriptor& one, const Descriptor& other);
/// A path that leads to just what the descriptor has open, for the calls that need one.
std::string pathTo(const Descriptor& file);
void setModified(const Descriptor& file, Time time);

/// For any open file, a link too. Returns false, with `errno` set, on failure.
bool setOwner(const Descriptor& file, unsigned user, unsigned group);

enum class FileLock : std::uint8_t { shared, sole };
/// The lock lasts until the file or folder is closed. On failure `errno` is set, to `EWOULDBLOCK`
/// if another holds it.
bool tryToLock(int descriptor, FileLock kind);

/// Sets room aside on the disk, if it can, without changing the file's size.
void reserveRoom(const Descriptor& file, std::uint64_t bytes);

/// Whether the peer has stopped sending, even if some of what it sent is still unread.
bool hasPeerLeft(int socket);

}  // namespace batchite::emulator
