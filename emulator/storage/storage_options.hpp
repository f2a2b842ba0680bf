#pragma once

#include <map>
#include <optional>
#include <string>

#include "scheduler/settings.hpp"
#include "scheduler/text.hpp"
#include "scheduler/time.hpp"

namespace batchite::api {
class JsonField;
}  // namespace batchite::api

namespace batchite::emulator {

struct StorageAccount {
  std::string name;
  std::string key;       ///< Base64.
  std::string endpoint;  ///< Of its Blob service, with no slash at the end.

  [[nodiscard]] std::string connectionString() const;
};

struct StorageOptions {
  std::optional<StorageAccount> account;  ///< `storage`, or Azurite's once that runs.
  bool azurite = false;
  std::string productionName;  ///< `storageName`
  Duration transferTimeout = std::chrono::minutes(1);
  std::string trustFile;  ///< The authorities that transfers trust; empty for the system's.

  // Absolute paths.
  ById<ById<std::string>> localPackages;      ///< By application, then version.
  std::map<std::string, std::string> mounts;  ///< By `relativeMountPath`.

  /// `NAME.blob.core.windows.net`, or empty if no name is mapped.
  [[nodiscard]] std::string productionHost() const;
};

// Readers for the options. Each refuses by throwing `std::invalid_argument`.

StorageAccount readConnectionString(const api::JsonField& field);
bool readAzurite(const api::JsonField& field, const StorageOptions& options);
Duration readTransferTimeout(const api::JsonField& field);
std::map<std::string, std::string> readMountFolders(const api::JsonField& field);
void readLocalPackages(const api::JsonField& field, StorageOptions& options,
                       ById<scheduler::Application>& applications);

}  // namespace batchite::emulator
