#pragma once

#include <string>
#include <string_view>

#include "base/url.hpp"
#include "emulator/config/storage_options.hpp"

namespace batchite::emulator {

/// A container's URL, with a blob's name added to its path.
std::string withBlobName(std::string_view containerUrl, std::string_view name);
std::string withParameters(std::string url, const NameValues& parameters);
/// Host and port, or what stands in their place.
std::string serverOf(std::string_view url);
/// Empty if it cannot be read.
NameValues queryOf(std::string_view url);
bool hasSignature(std::string_view url);
/// In whole seconds.
std::string sasTime(Time time);

// A `path` starts with a slash and the container, and is escaped.

/// A URL with every right. It is for the emulator's own use, and is never shown.
std::string urlWithOwnAccess(const StorageAccount& account, std::string_view path);
/// With the right to read and write one blob.
std::string urlForOneBlob(const StorageAccount& account, std::string_view path, Time expiry);
/// With the rights and times of `resource`'s SAS, whoever signed that.
std::string urlSignedAgain(const StorageAccount& account, Target resource);

/// Where the linked account keeps the packages of a Batch account's application.
std::string packageContainerPath(std::string_view batchAccount, std::string_view application);
std::string packageBlobPath(std::string_view batchAccount, std::string_view application,
                            std::string_view version);
/// A name for `text` that any folder or container can have.
std::string shortDigest(std::string_view text);

}  // namespace batchite::emulator
