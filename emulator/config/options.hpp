#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "api/auth/principals.hpp"
#include "api/ports/notice_policy.hpp"
#include "api/vault/vaults.hpp"
#include "base/time.hpp"
#include "emulator/config/node_options.hpp"
#include "emulator/config/routes.hpp"
#include "emulator/config/seeded_state.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/platform/log.hpp"
#include "scheduler/settings.hpp"

namespace batchite::emulator {

enum class ClockKind : std::uint8_t { skip, real, manual };

/// The one set of options behind the flags, the config file and the library.
struct Options {
  std::string host = "127.0.0.1";
  int port = 0;
  std::string account = "batchite";
  std::string subscription = "00000000-0000-0000-0000-000000000000";
  std::string resourceGroup = "batchite";
  std::string key;                      ///< Random when empty.
  bool authenticate = true;             ///< `auth`
  std::vector<std::string> allowHosts;  ///< `allowHost`
  bool intercept = false;               ///< Any route turns it on.
  Routes routes;
  bool nameGuard = true;
  // Absolute paths, or empty.
  std::string tlsCertificate;
  std::string tlsKey;
  std::string tlsFolder;
  std::string data;
  std::string snapshot;
  Duration tokenLifetime = std::chrono::hours(1);
  std::optional<api::identity::BatchRole> identityRole;
  api::vault::Seeds keyVaults;
  ClockKind clock = ClockKind::skip;
  double speed = 1;
  std::optional<Time> startTime;
  LogLevel logLevel = LogLevel::warning;
  api::NoticePolicy notices;  ///< `strict` and `allowNotice`.
  std::vector<std::string> passEnv;
  /// `storage`, `azurite`, `storageName`, `transferTimeout`, `packages` and `mounts`.
  StorageOptions storage;
  bool cmdShim = false;
  NodeOptions nodes;              ///< `nodes`, `writable` and `systems`.
  bool containersOnHost = false;  ///< `containers`
  std::string containerEngine;    ///< A program; empty for `docker`, or else `podman`.
  bool strictImages = false;      ///< `images`
  /// `timing`, `delays`, `tasks`, `adminStartTasks`, `seed`, `quota`, `rules`, `faults` and
  /// `vmSizes`.
  scheduler::Settings scheduler{.unobservedDelays = scheduler::realisticDelays()};
  SeededState state;
  std::shared_ptr<const nlohmann::json> given;  ///< All of them, as they were written.
  // Whether these were given at all, if only with their default values.
  bool givesTasks = false;
  bool givesRules = false;
};

// Both throw `std::invalid_argument` with one line naming the cause.

/// A config file's options, not yet checked. Their relative paths start at its own folder.
nlohmann::json readConfigFile(const std::string& path);
/// Reads JSON, comments allowed. Its key `config` may name a file of further options.
Options parseOptions(std::string_view json);

}  // namespace batchite::emulator
