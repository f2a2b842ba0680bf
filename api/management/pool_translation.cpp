#include "api/management/pool_translation.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/batch/model/models.hpp"
#include "api/batch/model/value.hpp"

namespace batchite::api::management {
namespace {

struct Correspondence {
  std::string_view arm;
  std::string_view dataPlane;
};

// clang-format off

/// Members that have another name or place. Inner ones come before those that hold them.
constexpr auto movedMembers = std::to_array<Correspondence>({
    {"deploymentConfiguration.virtualMachineConfiguration.imageReference.id",
     "deploymentConfiguration.virtualMachineConfiguration.imageReference.virtualMachineImageId"},
    {"deploymentConfiguration.virtualMachineConfiguration", "virtualMachineConfiguration"},
    {"deploymentConfiguration.cloudServiceConfiguration", "cloudServiceConfiguration"},
    {"scaleSettings.fixedScale.targetDedicatedNodes", "targetDedicatedNodes"},
    {"scaleSettings.fixedScale.targetLowPriorityNodes", "targetLowPriorityNodes"},
    {"scaleSettings.fixedScale.resizeTimeout", "resizeTimeout"},
    {"scaleSettings.autoScale.formula", "autoScaleFormula"},
    {"scaleSettings.autoScale.evaluationInterval", "autoScaleEvaluationInterval"},
    {"certificates", "certificateReferences"},
    {"applicationPackages", "applicationPackageReferences"},
    {"provisioningStateTransitionTime", "stateTransitionTime"},
    {"autoScaleRun.evaluationTime", "autoScaleRun.timestamp"},
});

constexpr std::string_view readOnlyMembers =
    "lastModified|creationTime|provisioningState|provisioningStateTransitionTime|allocationState|"
    "allocationStateTransitionTime|currentDedicatedNodes|currentLowPriorityNodes|autoScaleRun|"
    "resizeOperationStatus|currentNodeCommunicationMode";

// The data plane reads names and enum values in any case, so these two matter only in answers.

constexpr std::string_view respeltNames = "nodeAgentSkuId|dynamicVnetAssignmentScope|inboundNatPools|userName";

struct Respelling {
  std::string_view pathEnd;
  std::string_view words;
};

constexpr auto respeltValues = std::to_array<Respelling>({
    {".allocationState", "Steady|Resizing|Stopping"},
    {".caching", "None|ReadOnly|ReadWrite"},
    {".storageAccountType", "Standard_LRS|Premium_LRS|StandardSSD_LRS"},
    {".containerConfiguration.type", "DockerCompatible|CriCompatible"},
    {".targets", "OsDisk|TemporaryDisk"},
    {".securityType", "trustedLaunch|confidentialVM"},
    {".protocol", "TCP|UDP"},
    {".access", "Allow|Deny"},
    {".provision", "BatchManaged|UserManaged|NoPublicIPAddresses"},
    {".elevationLevel", "NonAdmin|Admin"},
    {".loginMode", "Batch|Interactive"},
    {".scope", "Task|Pool"},
    {".workingDirectory", "TaskWorkingDirectory|ContainerImageDefault"},
    {".visibility", "StartTask|Task|RemoteUser"},
    {".jobDefaultOrder", "None|CreationTime"},
    {"NodeCommunicationMode", "Default|Classic|Simplified"},
});

// clang-format on

/// Removes a member, in any case, and returns it. Null if it is not there.
Json takeAt(Json& root, std::string_view path) {
  const auto dot = path.find('.');
  if (!root.is_object()) return {};
  for (auto member = root.begin(); member != root.end(); ++member) {
    if (!equalNoCase(member.key(), path.substr(0, dot))) continue;
    if (dot != std::string_view::npos) return takeAt(*member, path.substr(dot + 1));
    Json taken = std::move(*member);
    root.erase(member);
    return taken;
  }
  return {};
}

/// Sets a member, unless `value` is null.
void putAt(Json& root, std::string_view path, Json value) {
  if (value.is_null()) return;
  const auto dot = path.find('.');
  const std::string name(path.substr(0, dot));
  if (dot == std::string_view::npos) {
    root[name] = std::move(value);
    return;
  }
  Json child = takeAt(root, name);
  putAt(child, path.substr(dot + 1), std::move(value));
  root[name] = std::move(child);
}

void respell(Json& json, const std::string& path) {
  if (json.is_array()) {
    for (Json& item : json) respell(item, path);
  } else if (json.is_string()) {
    for (const auto& [pathEnd, words] : respeltValues) {
      if (!path.ends_with(pathEnd)) continue;
      if (const auto word = batch::findListed(words, json.get<std::string>())) json = *word;
    }
  } else if (json.is_object() && !path.ends_with(".settings") && path != ".resourceTags") {
    Json renamed = Json::object();
    for (auto& [name, value] : json.get_ref<Json::object_t&>()) {
      respell(value, std::string(path).append(".").append(name));
      // A registry is the one place where ARM, too, writes `username`.
      const bool keeps = path.ends_with(".registry") || path.ends_with(".containerRegistries");
      const auto other = keeps ? std::nullopt : batch::findListed(respeltNames, name);
      renamed[std::string(other.value_or(name))] = std::move(value);
    }
    json = std::move(renamed);
  }
}

/// Replaces each item's `id`, which is `prefix` and a name, by that name under the key `member`.
void idsToNames(Json& list, const std::string& prefix, const char* member) {
  for (Json& item : list) {
    const std::string id = requiredTextAt(item, "id");
    if (!startsWithNoCase(id, prefix)) {
      throw invalidSetting("id", "It must start with " + prefix);
    }
    takeAt(item, "id");
    item[member] = id.substr(prefix.size());
  }
}

void namesToIds(Json& list, const std::string& prefix, const char* member) {
  for (Json& item : list) item["id"] = prefix + takeAt(item, member).get<std::string>();
}

BatchError unknownMember(const std::string& name, std::string_view owner) {
  return {errors::invalidRequestBody,
          "Could not find member '" + name + "' on " + std::string(owner)};
}

bool isDataPlaneName(std::string_view name) {
  return batch::findListed("id|identity|enableAutoScale|enableInterNodeCommunication", name) ||
         std::ranges::any_of(movedMembers, [&](const Correspondence& member) {
           return equalNoCase(member.dataPlane, name);
         });
}

/// What is left of an object whose members have all been moved would be silently ignored.
void dropEmptied(Json& pool, std::string_view path) {
  const Json& rest = objectAt(pool, path);
  if (!rest.empty()) throw unknownMember(rest.begin().key(), path);
  takeAt(pool, path);
}

/// Terraform sends an empty text for an enum that its user left out.
void dropEmptyChoices(Json& json, const batch::Field& model) {
  if (json.is_array()) {
    for (Json& item : json) dropEmptyChoices(item, model);
  }
  if (!json.is_object()) return;
  for (const batch::Field& field : model.members) {
    Json member = takeAt(json, field.name);
    if (field.type == batch::FieldType::choice && member.is_string() &&
        member.get_ref<const std::string&>().empty()) {
      continue;
    }
    dropEmptyChoices(member, field);
    putAt(json, field.name, std::move(member));
  }
}

Json toArmProblem(const Json& problem) {
  Json error{{"code", problem["code"]}, {"message", problem["message"]}};
  for (const Json& value : memberAt(problem, "values")) {
    error["details"].push_back({{"code", value["name"]}, {"message", value.value("value", "")}});
  }
  return error;
}

Json resizeStatus(const Json& pool, std::string_view deallocation) {
  Json status{{"targetDedicatedNodes", pool["targetDedicatedNodes"]},
              {"resizeTimeout", pool["resizeTimeout"]},
              {"nodeDeallocationOption", deallocation},
              {"startTime", pool["allocationStateTransitionTime"]}};
  if (pool["targetLowPriorityNodes"] != 0) {
    status["targetLowPriorityNodes"] = pool["targetLowPriorityNodes"];
  }
  for (const Json& problem : memberAt(pool, "resizeErrors")) {
    status["errors"].push_back(toArmProblem(problem));
  }
  return status;
}

std::string armSizeName(std::string size) {
  constexpr std::string_view cloudServiceSizes = "ExtraSmall|Small|Medium|Large|ExtraLarge";
  if (const auto name = batch::findListed(cloudServiceSizes, size)) return std::string(*name);
  for (char& letter : size) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return size;
}

}  // namespace

std::string dataPlaneVersionFor(std::string_view armVersion) {
  const std::string_view date = armVersion.substr(0, 10);
  if (date < "2024-07-01") return "2024-02-01.19.0";
  if (date < "2025-06-01" || date.size() < 10 || !parseTime(date)) return "2024-07-01.20.0";
  return std::string(date < "2026-10-01" ? "2025-06-01" : date);
}

Json toDataPlanePool(const Json& properties, const std::string& accountId) {
  Json pool = Json::object();
  for (const auto& member : properties.items()) {
    if (isDataPlaneName(member.key())) throw unknownMember(member.key(), "properties");
    if (!batch::findListed(readOnlyMembers, member.key())) pool[member.key()] = member.value();
  }
  const bool automatic = !objectAt(pool, "scaleSettings.autoScale").is_null();
  const bool fixed = !objectAt(pool, "scaleSettings.fixedScale").is_null();
  if (automatic && fixed) {
    throw invalidSetting("scaleSettings", "Only one of fixedScale and autoScale can be specified");
  }
  if (automatic || fixed) pool["enableAutoScale"] = automatic;
  if (const auto mode = wordAt(pool, "interNodeCommunication", {"Enabled", "Disabled"})) {
    pool["enableInterNodeCommunication"] = mode == "Enabled";
  }
  // The data plane lost these before ARM did.
  if (arrayAt(pool, "applicationLicenses").empty()) takeAt(pool, "applicationLicenses");
  takeAt(pool, "interNodeCommunication");
  takeAt(pool, "scaleSettings.fixedScale.nodeDeallocationOption");

  for (const auto& [arm, dataPlane] : movedMembers) putAt(pool, dataPlane, takeAt(pool, arm));
  for (const char* path : {"scaleSettings.fixedScale", "scaleSettings.autoScale", "scaleSettings",
                           "deploymentConfiguration"}) {
    dropEmptied(pool, path);
  }
  if (!arrayAt(pool, "applicationPackageReferences").empty()) {
    idsToNames(pool["applicationPackageReferences"], accountId + "/applications/", "applicationId");
  }
  if (!arrayAt(pool, "certificateReferences").empty()) {
    Json& references = pool["certificateReferences"];
    idsToNames(references, accountId + "/certificates/sha1-", "thumbprint");
    for (Json& reference : references) reference["thumbprintAlgorithm"] = "sha1";
  }
  dropEmptyChoices(pool, *batch::bodies::addPool.model);
  return pool;
}

Json toArmPool(Json pool, const std::string& accountId, std::string_view deallocation) {
  const bool automatic = pool["enableAutoScale"];
  if (!automatic || pool.contains("resizeErrors")) {
    pool["resizeOperationStatus"] = resizeStatus(pool, deallocation);
  }
  if (automatic) {
    for (const char* name : {"targetDedicatedNodes", "targetLowPriorityNodes", "resizeTimeout"}) {
      pool.erase(name);
    }
  }
  if (const Json error = takeAt(pool, "autoScaleRun.error"); !error.is_null()) {
    pool["autoScaleRun"]["error"] = toArmProblem(error);
  }
  pool["provisioningState"] = pool["state"] == "active" ? "Succeeded" : "Deleting";
  pool["interNodeCommunication"] = pool["enableInterNodeCommunication"] ? "Enabled" : "Disabled";
  pool["vmSize"] = armSizeName(pool["vmSize"]);
  if (pool.contains("applicationPackageReferences")) {
    namesToIds(pool["applicationPackageReferences"], accountId + "/applications/", "applicationId");
  }
  if (Json references = takeAt(pool, "certificateReferences"); !references.empty()) {
    namesToIds(references, accountId + "/certificates/sha1-", "thumbprint");
    for (Json& reference : references) reference.erase("thumbprintAlgorithm");
    pool["certificateReferences"] = std::move(references);
  }
  for (const char* name : {"odata.metadata", "id", "url", "eTag", "state", "identity",
                           "resizeErrors", "enableAutoScale", "enableInterNodeCommunication"}) {
    pool.erase(name);
  }
  std::for_each(movedMembers.rbegin(), movedMembers.rend(), [&](const Correspondence& member) {
    putAt(pool, member.arm, takeAt(pool, member.dataPlane));
  });
  respell(pool, "");
  return pool;
}

}  // namespace batchite::api::management
