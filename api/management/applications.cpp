// Applications and their packages, whose content is in the linked storage account.

#include <array>
#include <optional>
#include <utility>

#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"
#include "scheduler/account_commands.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::management {
namespace {

// clang-format off
constexpr ErrorKind packageNotFound{404, "ApplicationPackageNotFound", "The specified application package does not exist."};
constexpr ErrorKind packageBlobNotFound{409, "ApplicationPackageBlobNotFound", "No blob could be found for the specified application package."};
constexpr ErrorKind packagesNotEmpty{409, "ApplicationPackagesNotEmpty", "All application packages must be deleted before the application can be deleted."};
constexpr ErrorKind defaultVersionNotActive{409, "RequestedDefaultVersionNotActive", "The application package corresponding to the requested default version is not active."};
constexpr ErrorKind updatesNotAllowed{409, "ApplicationDoesntAllowPackageUpdates", "The specified application does not allow updates to its packages."};
constexpr ErrorKind tooManyApplications{409, "ApplicationQuotaReached", "An account can have at most 200 applications."};
constexpr ErrorKind tooManyPackages{409, "ApplicationPackageQuotaReached", "An application can have at most 40 packages."};
// clang-format on

constexpr std::size_t mostApplications = 200;
constexpr std::size_t mostPackages = 40;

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
    throw batchRefusal(409, "AutoStorageKeysInvalid",
                       "The auto-storage account cannot be used: " + turn->outcome->failure);
  }
  if (kind == PackageErrand::Kind::find && !turn->outcome->found) {
    throw BatchError(packageBlobNotFound);
  }
  return false;
}

/// Publishes the application to the data plane, which knows only of active packages. `activation`
/// is when the package that the call names was activated.
void publishApplication(const Call& call, std::optional<Time> activation = {}) {
  const auto& [name, record] = applicationOf(call);
  scheduler::Application application{.id = name,
                                     .displayName = record.displayName.value_or(""),
                                     .defaultVersion = record.defaultVersion.value_or("")};
  for (const auto& [version, package] : record.packages) {
    if (package.activated) application.versions.push_back(version);
  }
  const scheduler::Account& account = accountOf(call).state();
  if (const auto old = account.applications.find(name); old != account.applications.end()) {
    application.activations = old->second.activations;
  }
  if (activation) application.activations[call.parameters[4]] = *activation;
  accountOf(call).commands().run(scheduler::publishApplication, std::move(application));
}

Description describeApplication(const Call& call, const ApplicationEntry& entry) {
  const ApplicationRecord& record = entry.second;
  Description item =
      describeChild(accountOf(call).id, "applications", entry.first, record.modified);
  item.properties = [&](JsonWriter& json) {
    json.member("allowUpdates", record.allowUpdates).member("displayName", record.displayName);
    json.member("defaultVersion", record.defaultVersion);
  };
  return item;
}

Description describePackage(const Call& call, const PackageEntry& entry) {
  const PackageRecord& record = entry.second;
  Description item =
      describeChild(accountOf(call).id + "/applications/" + applicationOf(call).first,
                    "applications/versions", entry.first, record.modified);
  // With no storage linked, the URL is the emulator's own, so that an upload fails without leaving
  // the machine.
  const std::string url = storageOf(call).linkedAccount().empty()
                              ? call.urlOf(item.id + "/blob")
                              : storageOf(call).packageUrl(call.parameters[3], entry.first);
  item.properties = [&, url](JsonWriter& json) {
    json.member("storageUrl", url);
    json.member("storageUrlExpiry", call.exchange.time + AccountStorage::packageUrlLifetime);
    json.member("state", record.activated ? "Active" : "Pending");
    if (!record.activated) return;
    json.member("format", record.format).member("lastActivationTime", record.activated);
  };
  return item;
}

Response getApplication(const Call& call) {
  return itemAnswer(describeApplication(call, applicationOf(call)));
}

Response storeApplication(const Call& call, ApplicationRecord record) {
  const Value given =
      readBatchBody(call, bodies::putApplication, {"Application"}).take("properties");
  if (auto name = given["displayName"].get<std::string>()) record.displayName = std::move(name);
  if (record.displayName == "") record.displayName.reset();
  record.allowUpdates = given["allowUpdates"].get<bool>().value_or(record.allowUpdates);
  if (const auto version = given["defaultVersion"].get<std::string>(); version == "") {
    record.defaultVersion.reset();
  } else if (version) {
    const auto package = record.packages.find(*version);
    if (package == record.packages.end() || !package->second.activated) {
      throw BatchError(defaultVersionNotActive);
    }
    record.defaultVersion = package->first;
  }
  AccountRecord& account = accountOf(call);
  record.modified = account.commands().run(scheduler::takeStamp);
  account.applications[call.parameters[3]] = std::move(record);
  publishApplication(call);
  return getApplication(call);
}

Response putApplication(const Call& call) {
  const bool exists = accountOf(call).applications.contains(call.parameters[3]);
  checkName("applicationName", call.parameters[3], "-_");
  if (!exists && accountOf(call).applications.size() >= mostApplications) {
    throw BatchError(tooManyApplications);
  }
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
  account.commands().run(scheduler::removeApplication, name);
  return {};
}

Response listApplications(const Call& call) {
  return listAnswer(call, describeEach(call, accountOf(call).applications, describeApplication));
}

Response getPackage(const Call& call) {
  return itemAnswer(describePackage(call, packageOf(call)));
}

Response putPackage(const Call& call) {
  ApplicationRecord& application = applicationOf(call).second;
  checkName("versionName", call.parameters[4], "-_.");
  const bool isNew = !application.packages.contains(call.parameters[4]);
  readBatchBody(call, bodies::putPackage,
                {"ApplicationPackage", "state|storageUrl|storageUrlExpiry|lastActivationTime"});
  if (isNew && application.packages.size() >= mostPackages) throw BatchError(tooManyPackages);
  if (isNew && awaitsStorage(call, PackageErrand::Kind::reserve)) return {};
  PackageRecord& package = application.packages[call.parameters[4]];
  if (package.activated && !application.allowUpdates) throw BatchError(updatesNotAllowed);
  package.modified = accountOf(call).commands().run(scheduler::takeStamp);
  return getPackage(call);
}

Response activatePackage(const Call& call) {
  PackageRecord& package = packageOf(call).second;
  const Value body =
      readBatchBody(call, bodies::activatePackage, {"ActivateApplicationPackageParameters"});
  const AccountRecord& account = accountOf(call);
  if (awaitsStorage(call, PackageErrand::Kind::find)) return {};
  if (storageOf(call).linkedAccount().empty()) {
    // With no storage, nothing can have been uploaded. Only simulated tasks can do without the
    // content.
    if (!account.state().settings.simulateTasks && !package.activated) {
      throw BatchError(packageBlobNotFound, "No storage is linked. Use --azurite or --storage.");
    }
    account.account->host().notice(
        {notices::emptyPackage, "", "No storage account is linked, so the package is empty."});
  }
  package = {account.commands().run(scheduler::takeStamp), body["format"].text(),
             call.exchange.time};
  publishApplication(call, package.modified);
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
  return listAnswer(call, describeEach(call, applicationOf(call).second.packages, describePackage));
}

}  // namespace

std::span<const Route> applicationRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inBatchAccount, "/applications"}, listApplications},
      {"PUT", {inBatchAccount, "/applications/{}"}, putApplication},
      {"GET", {inBatchAccount, "/applications/{}"}, getApplication},
      {"PATCH", {inBatchAccount, "/applications/{}"}, patchApplication},
      {"DELETE", {inBatchAccount, "/applications/{}"}, deleteApplication},
      {"GET", {inBatchAccount, "/applications/{}/versions"}, listPackages},
      {"PUT", {inBatchAccount, "/applications/{}/versions/{}"}, putPackage},
      {"GET", {inBatchAccount, "/applications/{}/versions/{}"}, getPackage},
      {"DELETE", {inBatchAccount, "/applications/{}/versions/{}"}, deletePackage},
      {"POST", {inBatchAccount, "/applications/{}/versions/{}/activate"}, activatePackage},
  });
  return routes;
}

}  // namespace batchite::api::management
