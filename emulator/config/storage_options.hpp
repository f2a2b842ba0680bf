#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "base/time.hpp"
#include "scheduler/settings.hpp"

namespace batchite {
class JsonField;
}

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

StorageAccount readConnectionString(const JsonField& field);
bool readAzurite(const JsonField& field, const StorageOptions& options);
Duration readTransferTimeout(const JsonField& field);
std::map<std::string, std::string> readMountFolders(const JsonField& field);
void readLocalPackages(const JsonField& field, StorageOptions& options,
                       ById<scheduler::Application>& applications);

}  // namespace batchite::emulator
