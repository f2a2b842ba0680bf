#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/io/descriptor.hpp"
#include "emulator/blobs/blob_listing.hpp"
#include "emulator/blobs/storage_client.hpp"

namespace batchite::emulator {

/// The blobs that a mount shows, by their names in it. For one thread. Each method throws
/// `TransferError` for a refusal, and `HttpError`. ETags have no quotes.
class MountedContainer {
 public:
  /// `url` is the container's, with its access. `prefix` is empty, or ends in a slash.
  MountedContainer(const StorageOptions& options, std::string url, std::string prefix,
                   bool readOnly, const std::stop_token& stop);

  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

  std::vector<ListedBlob> list();
  /// Fills the file and dates it. Returns the blob's ETag, or nothing if it has gone.
  std::optional<std::string> download(const std::string& name, const Descriptor& file);
  // These two return the new ETag.
  std::string upload(const std::string& name, const Descriptor& file, std::uint64_t bytes);
  std::string uploadLink(const std::string& name, const std::string& target);
  /// Leaves a blob that someone has written since it had that ETag.
  void remove(const std::string& name, const std::string& etag);

 private:
  [[nodiscard]] std::string urlOf(const std::string& name) const;
  /// The same, for a change. Only a machine node can stop a task from writing to the folder of any
  /// read-only mount, so elsewhere the change is refused here.
  [[nodiscard]] std::string writableUrlOf(const std::string& name) const;

  std::string url_;
  std::string prefix_;
  bool readOnly_;
  std::stop_token stop_;
  StorageClient http_;
};

}  // namespace batchite::emulator
