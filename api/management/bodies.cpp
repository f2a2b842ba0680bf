#include "api/management/bodies.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/batch/model/validation.hpp"
#include "base/json/depth.hpp"

namespace batchite::api::management {
namespace bodies {
namespace {

using namespace batch::fields::arm;
using batch::Field;
using batch::fields::join;
using std::array;

// clang-format off

constexpr array located{text("location"), tags};

constexpr array accountIdentity{
    choice("type", "SystemAssigned|UserAssigned|None").required(), assignedIdentities,
    text("principalId").readOnly(), text("tenantId").readOnly()};
constexpr array nodeIdentity{text("resourceId")};
constexpr array autoStorage{
    text("storageAccountId"),
    choice("authenticationMode", "StorageKeys|BatchAccountManagedIdentity").byDefault("StorageKeys"),
    object("nodeIdentityReference", nodeIdentity),
    text("lastKeySync").readOnly()};
constexpr array vaultKey{text("keyIdentifier")};
constexpr array encryption{
    choice("keySource", "Microsoft.Batch|Microsoft.KeyVault").byDefault("Microsoft.Batch"),
    object("keyVaultProperties", vaultKey)};
constexpr array vault{text("id").required(), text("url").required()};
constexpr array accountProperties{
    object("autoStorage", autoStorage).orEmpty(),
    object("encryption", encryption).orEmpty(),
    object("networkProfile", {}).open(),
    object("keyVaultReference", vault).orEmpty(),
    choice("poolAllocationMode", "BatchService|UserSubscription"),
    choice("publicNetworkAccess", "Enabled|Disabled|SecuredByPerimeter"),
    choice("allowedAuthenticationModes", "SharedKey|AAD|TaskAuthenticationToken").list()};
constexpr auto account = join(located, array{
    object("identity", accountIdentity).orEmpty(), object("properties", accountProperties)});
constexpr array keyChoice{choice("keyName", "Primary|Secondary").required()};
constexpr array nameQuery{choice("type", "Microsoft.Batch/batchAccounts").required(), text("name").required()};

constexpr array applicationProperties{text("displayName"), flag("allowUpdates"), text("defaultVersion")};
constexpr array application{object("properties", applicationProperties)};
constexpr array packageProperties{text("format").readOnly()};
constexpr array package{object("properties", packageProperties)};
constexpr array activation{choice("format", "zip").required()};

constexpr array certificateProperties{
    text("thumbprint"), choice("format", "Pfx|Cer").byDefault("Pfx"), text("data").required(),
    batch::fields::text("password")};
constexpr array certificate{object("properties", certificateProperties).byDefault("{}")};

// Batch AI echoes what it is given. So these models describe only the members that are read, and
// accept any others.

constexpr array variable{text("name").required(), text("value")};
constexpr array secretVariable{text("name").required(), text("value").secret()};
constexpr array environment{
    object("environmentVariables", variable).open().list(), object("secrets", secretVariable).open().list()};
constexpr array command{text("commandLine").required()};

constexpr Field count(std::string_view name) { return integer(name).atLeast(0); }
constexpr array manualScale{
    choice("nodeDeallocationOption", "requeue|terminate|waitforjobcompletion").byDefault("requeue"),
    count("targetNodeCount").required()};
constexpr array bounds{
    count("minimumNodeCount").required(), integer("maximumNodeCount").required(), count("initialNodeCount")};
constexpr array scaleSettings{object("manual", manualScale), object("autoScale", bounds)};
constexpr array scaleProperties{object("scaleSettings", scaleSettings)};
constexpr array userAccount{text("adminUserName").required()};
constexpr auto setupTask = join(command, environment);
constexpr array nodeSetup{object("setupTask", setupTask).open(), anything("mountVolumes").inert(),
    anything("performanceCountersSettings").inert()};
constexpr auto clusterProperties = join(
    array{object("userAccountSettings", userAccount).open().byDefault("{}")}, scaleProperties, array{
    choice("vmPriority", "dedicated|lowpriority").byDefault("dedicated"),
    text("vmSize").required(),
    object("nodeSetup", nodeSetup).open(),
    anything("virtualMachineConfiguration").inert(),
    anything("subnet").inert()});
constexpr array cluster{object("properties", clusterProperties).open().byDefault("{}")};
constexpr array clusterChanges{object("properties", scaleProperties)};

constexpr array reference{text("id").required()};
constexpr array inputDirectory{text("id").required(), text("path").required()};
// Not required, since a job for another toolkit gets another refusal.
constexpr array toolkit{text("commandLine")};
constexpr array constraints{from(batch::fields::duration("maxWallClockTime")).atLeast(1).asSent().byDefault("P7D")};
constexpr auto jobProperties = join(array{
    text("stdOutErrPathPrefix").required().inert(),
    choice("schedulingPriority", "low|normal|high").byDefault("normal"),
    object("constraints", constraints).byDefault("{}"),
    object("cluster", reference).open().byDefault("{}"),
    object("inputDirectories", inputDirectory).open().list(),
    object("outputDirectories", reference).open().list(),
    object("customToolkitSettings", toolkit).open(),
    integer("nodeCount").required().atLeast(1),
    object("jobPreparation", command).open(),
    anything("containerSettings"),
    anything("mountVolumes").inert()}, environment);
constexpr array job{object("properties", jobProperties).open().byDefault("{}")};

// clang-format on

}  // namespace

constexpr batch::Body putLocated{&modelOf<located>};
constexpr batch::Body patchTags{&modelOf<located>, "tags"};
constexpr batch::Body putAccount{&modelOf<account>};
constexpr batch::Body patchAccount{&modelOf<account>, "tags|identity|properties"};
constexpr batch::Body regenerateKey{&modelOf<keyChoice>};
constexpr batch::Body checkName{&modelOf<nameQuery>};
constexpr batch::Body putApplication{&modelOf<application>};
constexpr batch::Body putPackage{&modelOf<package>};
constexpr batch::Body activatePackage{&modelOf<activation>};
constexpr batch::Body putCertificate{&modelOf<certificate>};
constexpr batch::Body putCluster{&modelOf<cluster>};
constexpr batch::Body patchCluster{&modelOf<clusterChanges>};
constexpr batch::Body putJob{&modelOf<job>};

}  // namespace bodies

namespace {

/// What every resource's answer may have beside its `properties`.
constexpr std::string_view answeredEnvelope = "id|name|type|etag|tags|systemData";

bool isNewerThanKnown(const Call& call) {
  const std::string_view date = call.apiVersion().substr(0, 10);
  return date >= "2026-10-01" && batch::parseVersion(date) == batch::later;
}

std::string typeOfMember(const batch::Field& member, std::string_view ownerType) {
  if (member.name == "properties") return std::string(ownerType) + "Properties";
  std::string name(member.nameIn(batch::Dialect::arm));
  name.front() = static_cast<char>(name.front() - 'a' + 'A');
  return name;
}

/// `json` is the value at `path`. This checks only names; `readBody` checks types.
void checkMemberNames(const nlohmann::json& json, const batch::Field& model,
                      const std::string& path, std::string_view type, const BodyType& root) {
  for (std::size_t index = 0; model.isList && json.is_array() && index < json.size(); ++index) {
    if (!json[index].is_object()) continue;
    checkMemberNames(json[index], model, fmt::format("{}[{}]", path, index), type, root);
  }
  if (!json.is_object() || model.members.empty()) return;
  for (const auto& entry : json.items()) {
    const std::string& name = entry.key();
    const std::string inner = path.empty() ? name : fmt::format("{}.{}", path, name);
    const auto field = std::ranges::find_if(model.members, [&](const batch::Field& known) {
      return equalNoCase(known.nameIn(batch::Dialect::arm), name);
    });
    if (field != model.members.end()) {
      checkMemberNames(entry.value(), *field, inner, typeOfMember(*field, type), root);
    } else if (!entry.value().is_null() &&
               !(path.empty() && batch::findListed(answeredEnvelope, name)) &&
               !(model.name == "properties" && batch::findListed(root.answered, name))) {
      throw unknownMember(inner, type);
    }
  }
}

}  // namespace

BatchError unknownMember(std::string_view path, std::string_view type) {
  const std::string reason =
      fmt::format("Could not find member '{}' on object of type '{}'. Path '{}'.",
                  path.substr(path.rfind('.') + 1), type, path);
  return BatchError(errors::invalidRequestBody,
                    {{"Reason", reason}, {"PropertyPath", std::string(path)}});
}

void refuseUnknownMembers(const Call& call, const batch::Body& body, BodyType type) {
  const std::string& text = call.request.body;
  if (isNewerThanKnown(call) || isTooDeep(text)) return;
  checkMemberNames(nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false), *body.model,
                   "", type.name, type);
}

Value readBatchBody(const Call& call, const batch::Body& body, BodyType type) {
  refuseUnknownMembers(call, body, type);
  return readBody(call, body);
}

nlohmann::json readAnyResource(const Call& call) {
  readBody(call, bodies::putLocated);
  const std::string& text = call.request.body;
  return text.empty() ? nlohmann::json::object() : nlohmann::json::parse(text);
}

Value readBody(const Call& call, const batch::Body& body, batch::Version version, Host* host) {
  try {
    return batch::readArmBody(call.request.body, body, version, host);
  } catch (const std::invalid_argument& error) {
    throw ArmError(
        400, "InvalidRequestContent",
        fmt::format("The request content was invalid and could not be deserialized: '{}'.",
                    error.what()));
  }
}

std::string regionName(std::string_view given) {
  std::string name = lower(given);
  std::erase(name, ' ');
  if (name.empty()) {
    throw ArmError(400, "LocationRequired",
                   "The location property is required for this definition.");
  }
  if (!isSpeltWith(name)) {
    throw ArmError(400, "LocationNotAvailableForResourceType",
                   "The provided location '" + name + "' is not the name of a region.");
  }
  return name;
}

}  // namespace batchite::api::management
