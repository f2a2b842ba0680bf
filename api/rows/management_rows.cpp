#include "api/rows/management_rows.hpp"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/batchai/records.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/state.hpp"
#include "api/rows/archive.hpp"

namespace batchite::api::rows {

namespace batchai = management::batchai;

// It is stored by number, so a new value goes at the end.
static_assert(static_cast<int>(management::Awaited::Kind::poolDeletion) == 3);

namespace {

using batch::Value;

/// Reads back what `Value::write` wrote, and checks nothing.
Value restoreValue(const nlohmann::json& json, const batch::Field& field) {
  if (json.is_null()) return {};
  if (field.type == batch::FieldType::anyObject) return {field, json.dump()};
  if (json.is_string()) return {field, json.get<std::string>()};
  if (json.is_boolean()) return {field, json.get<bool>()};
  if (json.is_number()) return {field, json.get<int>()};
  Value::Children children;
  if (json.is_array()) {
    for (const nlohmann::json& item : json) children.push_back(restoreValue(item, field));
    return {field, std::move(children)};
  }
  if (field.type == batch::FieldType::textMap) {
    NameValues map;
    for (const auto& entry : json.items()) map.push_back({entry.key(), entry.value()});
    return {field, std::move(map)};
  }
  nlohmann::json rest = json;
  for (const batch::Field& member : field.members) {
    const auto found = rest.find(member.name);
    if (found == rest.end()) continue;
    children.push_back(restoreValue(*found, member));
    rest.erase(found);
  }
  std::vector<Value::Unknown> unknown;
  for (const auto& entry : rest.items()) unknown.push_back({entry.key(), entry.value().dump()});
  if (!unknown.empty()) children.emplace_back(std::move(unknown));
  return {field, std::move(children)};
}

/// As answers show it, and so without its secrets.
void shownMember(Archive& archive, const batch::Field& field, Value& value) {
  if (archive.loading()) {
    value = restoreValue(archive.member(field.name), field);
  } else {
    management::writeMember(archive.out(), value);
  }
}

/// The same, inside a string.
void quotedMember(Archive& archive, std::string_view name, const batch::Body& body, Value& value) {
  JsonWriter json;
  if (!archive.loading()) value.write(json, batch::later);
  std::string text = json.take();
  archive(name, text);
  if (archive.loading()) value = restoreValue(nlohmann::json::parse(text), *body.model);
}

/// The `properties` of a cluster or a job. Earlier releases also stored what is written from the
/// record, which would be answered twice.
void echoMember(Archive& archive, const batch::Body& body, Value& properties) {
  shownMember(archive, body.model->members.front(), properties);
  if (!archive.loading()) return;
  properties.take("scaleSettings");
  properties.dropUnknown();
}

}  // namespace

// These are found by the archive's namespace, and so cannot be in an unnamed one.
// NOLINTBEGIN(misc-use-internal-linkage)

void members(Archive& archive, management::PackageRecord& package) {
  archive("modified", package.modified)("format", package.format)("activated", package.activated);
}

void members(Archive& archive, management::ApplicationRecord& application) {
  archive("modified", application.modified)("displayName", application.displayName);
  archive("defaultVersion", application.defaultVersion)("allowUpdates", application.allowUpdates);
  archive("packages", application.packages);
}

void members(Archive& archive, management::PoolExtras& extras) {
  archive("serial", extras.serial)("deallocation", extras.deallocation);
  quotedMember(archive, "envelope", batch::bodies::armPool, extras.settings);
}

void members(Archive& archive, management::AccountRecord& record) {
  archive("id", record.id)("location", record.location)("modified", record.modified);
  quotedMember(archive, "settings", management::bodies::putAccount, record.settings);
  archive("applications", record.applications);
  archive("pools", record.pools)("certificateFormats", record.certificateFormats);
}

void resourceMembers(Archive& archive, batchai::Resource& resource) {
  archive("id", resource.id)("name", resource.name)("created", resource.created);
}

void members(Archive& archive, batchai::Bounds& bounds) {
  archive("minimum", bounds.minimum)("maximum", bounds.maximum)("initial", bounds.initial);
}

void members(Archive& archive, batchai::Cluster& cluster) {
  resourceMembers(archive, cluster);
  echoMember(archive, management::bodies::putCluster, cluster.properties);
  archive("poolId", cluster.poolId)("tier", cluster.tier)("autoScale", cluster.scale.autoScale);
  archive("target", cluster.scale.target)("deallocation", cluster.scale.deallocation);
  archive("scaleUpdated", cluster.scaleUpdated);
}

void members(Archive& archive, batchai::Job& job) {
  resourceMembers(archive, job);
  echoMember(archive, management::bodies::putJob, job.properties);
  archive("batchJobId", job.batchJobId);
}

void members(Archive& archive, batchai::Experiment& experiment) {
  resourceMembers(archive, experiment);
  archive("jobs", experiment.jobs);
}

void members(Archive& archive, batchai::Workspace& workspace) {
  resourceMembers(archive, workspace);
  shownMember(archive, batch::fields::arm::tags, workspace.tags);
  archive("location", workspace.location)("clusters", workspace.clusters);
  archive("experiments", workspace.experiments);
}

void members(Archive& archive, management::ResourceGroup& group) {
  archive("id", group.id)("name", group.name)("location", group.location)("tags", group.tags);
  archive("isHome", group.isHome)("accounts", group.holdings<management::HeldAccounts>().records);
  archive("workspaces", group.holdings<batchai::Workspaces>().byName);
}

void members(Archive& archive, management::LongOperations::Entry& entry) {
  auto& [resultPath, statusPath, awaited] = entry.operation;
  archive("number", entry.number)("started", entry.started)("parameters", entry.parameters);
  archive("resultPath", resultPath)("statusPath", statusPath)("awaits", awaited.kind);
  archive("account", awaited.account)("pool", awaited.pool)("serial", awaited.serial);
}

// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr std::string_view groupKind = "group";
constexpr std::string_view recordKind = "resource";
constexpr std::string_view operationKind = "operation";

Row rowOf(std::string_view kind, const std::string& id, auto& record) {
  return {.kind = kind, .id = id, .body = Archive::save([&](Archive& archive) {
                                    members(archive, record);
                                  })};
}

Row rowOfRecord(const management::Records::Entry& entry) {
  const nlohmann::json body{{"type", entry.second.type}, {"resource", *entry.second.body}};
  return {.kind = recordKind,
          .id = entry.first,
          .body = body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

void saveOperationsAfter(management::State& state, std::uint64_t last, Rows& rows) {
  for (auto& entry : state.operations.entries) {
    if (entry.number <= last) break;
    // Rows are reused in a ring, so a new operation overwrites the oldest, which has been
    // forgotten.
    const std::uint64_t place = entry.number % management::LongOperations::remembered;
    rows.push_back(rowOf(operationKind, std::to_string(place), entry));
  }
}

}  // namespace

void saveManagementChanges(management::State& state, Rows& rows) {
  for (const std::string& id : std::exchange(state.unsavedGroups, {})) {
    const auto group = state.groups.find(id);
    rows.push_back(group != state.groups.end()
                       ? rowOf(groupKind, id, group->second)
                       : Row{.action = Row::Action::erase, .kind = groupKind, .id = id});
  }
  for (const std::string& id : std::exchange(state.records.unsaved, {})) {
    const auto* entry = state.records.find(id);
    rows.push_back(entry != nullptr
                       ? rowOfRecord(*entry)
                       : Row{.action = Row::Action::erase, .kind = recordKind, .id = id});
  }
  saveOperationsAfter(state, state.lastSavedOperation, rows);
  const auto& operations = state.operations.entries;
  if (!operations.empty()) state.lastSavedOperation = operations.front().number;
}

void saveWholeManagement(management::State& state, Rows& rows) {
  for (auto& [id, group] : state.groups) rows.push_back(rowOf(groupKind, id, group));
  for (const auto& entry : state.records.all()) rows.push_back(rowOfRecord(entry));
  saveOperationsAfter(state, 0, rows);
}

std::unique_ptr<management::State> loadManagement(RowSource& source,
                                                  const ById<BatchAccount*>& accounts) {
  auto state = std::make_unique<management::State>();
  source.forEach("", groupKind, [&](const auto&, const auto&, std::string_view body) {
    management::ResourceGroup group;
    Archive::load(body, [&](Archive& archive) { members(archive, group); });
    for (auto& [name, record] : group.holdings<management::HeldAccounts>().records) {
      if (!accounts.contains(name)) throw std::runtime_error(fmt::format("{} is missing", name));
      record.account = accounts.at(name);
    }
    const std::string id = group.id;
    state->groups.emplace(id, std::move(group));
  });
  source.forEach("", recordKind, [&](const auto&, const std::string& id, std::string_view body) {
    const nlohmann::json row = nlohmann::json::parse(body);
    state->records.put(id, {row.at("type").get<std::string>(),
                            std::make_shared<const nlohmann::json>(row.at("resource"))});
  });
  state->records.unsaved.clear();
  auto& operations = state->operations.entries;
  source.forEach("", operationKind, [&](const auto&, const auto&, std::string_view body) {
    Archive::load(body, [&](Archive& archive) { members(archive, operations.emplace_back()); });
  });
  std::ranges::sort(operations, std::greater(), &management::LongOperations::Entry::number);
  if (!operations.empty()) state->lastSavedOperation = operations.front().number;
  return state->groups.empty() ? nullptr : std::move(state);
}

}  // namespace batchite::api::rows
