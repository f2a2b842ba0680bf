// Applications and their packages, whose content is in the linked storage account.

#include <array>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/management/batch_accounts.hpp"
#include "api/management/paging.hpp"

namespace batchite::api::management {
namespace {

// clang-format off
constexpr ErrorKind packageNotFound{404, "ApplicationPackageNotFound", "The specified application package does not exist."};
constexpr ErrorKind packageBlobNotFound{409, "ApplicationPackageBlobNotFound", "No blob could be found for the specified application package."};
constexpr ErrorKind packagesNotEmpty{409, "ApplicationPackagesNotEmpty", "All application packages must be deleted before the application can be deleted."};
constexpr ErrorKind defaultVersionNotActive{409, "RequestedDefaultVersionNotActive", "The application package corresponding to the requested default version is not active."};
constexpr ErrorKind updatesNotAllowed{409, "ApplicationDoesntAllowPackageUpdates", "The specified application does not allow updates to its packages."};
// clang-format on

using ApplicationEntry = ById<ApplicationRecord>::value_type;
using PackageEntry = ById<PackageRecord>::value_type;

void checkName(std::string_view what, const std::string& name, const std::string& punctuation) {
  if (name.size() > 64 || name.starts_with('.') || !isSpeltWith(name, punctuation)) {
    throw invalidSetting(what, "It can have up to 64 letters, digits and " + punctuation);
  }
}

ApplicationEntry& applicationOf(const Call& call) {
  auto& applications = accountOf(call).applications;
  const auto found = applications.find(call.parameters[3]);
  if (found == applications.end()) throw BatchError(errors::applicationNotFound);
  return *found;
}

PackageEntry& packageOf(const Call& call) {
  auto& packages = applicationOf(call).second.packages;
  const auto found = packages.find(call.parameters[4]);
  if (found == packages.end()) throw BatchError(packageNotFound);
  return *found;
}

AccountStorage& storageOf(const Call& call) {
  return accountOf(call).account->host().storage();
}

/// Whether the handler must return, to be called again when storage has answered.
bool awaitsStorage(const Call& call, PackageErrand::Kind kind) {
  StorageTurn* turn = call.storageTurn;
  if (turn == nullptr || storageOf(call).linkedAccount().empty()) return false;
  if (!turn->outcome) {
    turn->errand = {kind, accountOf(call).account->name(), call.parameters[3], call.parameters[4]};
    return true;
  }
  if (!turn->outcome->failure.empty()) {
    throw ArmError(409, "AutoStorageKeysInvalid",
                   "The auto-storage account cannot be used: " + turn->outcome->failure);
  }
  if (kind == PackageErrand::Kind::find && !turn->outcome->found) {
    throw BatchError(packageBlobNotFound);
  }
  return false;
}

/// Tells the data plane, which knows only of active packages.
void publishApplication(const Call& call) {
  const auto& [name, record] = applicationOf(call);
  scheduler::Application application{.id = name,
                                     .displayName = record.displayName.value_or(""),
                                     .defaultVersion = record.defaultVersion.value_or("")};
  for (const auto& [version, package] : record.packages) {
    if (package.activated) application.versions.push_back(version);
  }
  scheduler::Application& published = accountOf(call).state().applications[name];
  application.activations = std::move(published.activations);
  published = std::move(application);
}

Json describeApplication(const Call& call, const ApplicationEntry& entry) {
  const auto& [name, record] = entry;
  Json json = describeChild(accountOf(call).id, "applications", name, record.modified);
  Json& properties = json["properties"];
  properties["allowUpdates"] = record.allowUpdates;
  if (record.displayName) properties["displayName"] = *record.displayName;
  if (record.defaultVersion) properties["defaultVersion"] = *record.defaultVersion;
  return json;
}

Json describePackage(const Call& call, const PackageEntry& entry) {
  const auto& [version, record] = entry;
  Json json = describeChild(accountOf(call).id + "/applications/" + applicationOf(call).first,
                            "applications/versions", version, record.modified);
  // With no storage it is the emulator's own, so that an upload fails without leaving the machine.
  const std::string url = storageOf(call).linkedAccount().empty()
                              ? call.urlOf(json["id"].get<std::string>() + "/blob")
                              : storageOf(call).packageUrl(call.parameters[3], version);
  Json& properties = json["properties"];
  properties["storageUrl"] = url;
  properties["storageUrlExpiry"] =
      formatTime(call.exchange.time + AccountStorage::packageUrlLifetime);
  properties["state"] = record.activated ? "Active" : "Pending";
  if (record.activated) {
    properties["format"] = record.format;
    properties["lastActivationTime"] = formatTime(*record.activated);
  }
  return json;
}

Response getApplication(const Call& call) {
  return childAnswer(describeApplication(call, applicationOf(call)));
}

Response storeApplication(const Call& call, ApplicationRecord record) {
  const Json body = parseBody(call.request.body);
  if (auto name = textAt(body, "properties.displayName")) record.displayName = std::move(name);
  record.allowUpdates = flagAt(body, "properties.allowUpdates").value_or(record.allowUpdates);
  if (const auto version = textAt(body, "properties.defaultVersion"); version == "") {
    record.defaultVersion.reset();
  } else if (version) {
    const auto package = record.packages.find(*version);
    if (package == record.packages.end() || !package->second.activated) {
      throw BatchError(defaultVersionNotActive);
    }
    record.defaultVersion = package->first;
  }
  AccountRecord& account = accountOf(call);
  record.modified = account.state().nextStamp();
  account.applications[call.parameters[3]] = std::move(record);
  publishApplication(call);
  return getApplication(call);
}

Response putApplication(const Call& call) {
  const bool exists = accountOf(call).applications.contains(call.parameters[3]);
  checkName("applicationName", call.parameters[3], "-_");
  ApplicationRecord record;
  if (exists) record.packages = applicationOf(call).second.packages;
  return storeApplication(call, std::move(record));
}

Response patchApplication(const Call& call) {
  return storeApplication(call, applicationOf(call).second);
}

Response deleteApplication(const Call& call) {
  AccountRecord& account = accountOf(call);
  const std::string& name = call.parameters[3];
  if (!account.applications.contains(name)) return {.status = 204};
  if (!applicationOf(call).second.packages.empty()) throw BatchError(packagesNotEmpty);
  account.applications.erase(name);
  account.state().applications.erase(name);
  return {};
}

Response listApplications(const Call& call) {
  std::vector<Json> items;
  for (const auto& entry : accountOf(call).applications) {
    items.push_back(describeApplication(call, entry));
  }
  return listAnswer(call, std::move(items));
}

Response getPackage(const Call& call) {
  return childAnswer(describePackage(call, packageOf(call)));
}

Response putPackage(const Call& call) {
  ApplicationRecord& application = applicationOf(call).second;
  checkName("versionName", call.parameters[4], "-_.");
  const bool isNew = !application.packages.contains(call.parameters[4]);
  if (isNew && awaitsStorage(call, PackageErrand::Kind::reserve)) return {};
  PackageRecord& package = application.packages[call.parameters[4]];
  if (package.activated && !application.allowUpdates) throw BatchError(updatesNotAllowed);
  package.modified = accountOf(call).state().nextStamp();
  return getPackage(call);
}

Response activatePackage(const Call& call) {
  PackageRecord& package = packageOf(call).second;
  const auto format = wordAt(parseBody(call.request.body), "format", {"zip"});
  if (!format) throw missingProperty("format");
  const AccountRecord& account = accountOf(call);
  if (awaitsStorage(call, PackageErrand::Kind::find)) return {};
  if (storageOf(call).linkedAccount().empty()) {
    account.account->host().warnOnce(
        "no storage account is linked, so a package that is activated is empty; use --storage or "
        "--azurite");
  }
  package = {account.state().nextStamp(), *format, call.exchange.time};
  account.state().applications[call.parameters[3]].activations[call.parameters[4]] =
      package.modified;
  publishApplication(call);
  return getPackage(call);
}

Response deletePackage(const Call& call) {
  ApplicationRecord& application = applicationOf(call).second;
  const std::string& version = call.parameters[4];
  if (!application.packages.contains(version)) return {.status = 204};
  if (awaitsStorage(call, PackageErrand::Kind::remove)) return {};
  application.packages.erase(version);
  if (equalNoCase(application.defaultVersion.value_or(""), version)) {
    application.defaultVersion.reset();
  }
  publishApplication(call);
  return {};
}

Response listPackages(const Call& call) {
  std::vector<Json> items;
  for (const auto& entry : applicationOf(call).second.packages) {
    items.push_back(describePackage(call, entry));
  }
  return listAnswer(call, std::move(items));
}

}  // namespace

std::span<const Route> applicationRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", inBatchAccount, "/applications", listApplications},
      {"PUT", inBatchAccount, "/applications/{}", putApplication},
      {"GET", inBatchAccount, "/applications/{}", getApplication},
      {"PATCH", inBatchAccount, "/applications/{}", patchApplication},
      {"DELETE", inBatchAccount, "/applications/{}", deleteApplication},
      {"GET", inBatchAccount, "/applications/{}/versions", listPackages},
      {"PUT", inBatchAccount, "/applications/{}/versions/{}", putPackage},
      {"GET", inBatchAccount, "/applications/{}/versions/{}", getPackage},
      {"DELETE", inBatchAccount, "/applications/{}/versions/{}", deletePackage},
      {"POST", inBatchAccount, "/applications/{}/versions/{}/activate", activatePackage},
  });
  return routes;
}

}  // namespace batchite::api::management
