#include "api/management/plane.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "api/management/batch_accounts.hpp"
#include "api/management/call.hpp"
#include "api/management/profile.hpp"
#include "api/management/state.hpp"
#include "api/resources/providers.hpp"

namespace batchite::api::management {
namespace {

auto allRoutes() {
  static const std::array tables{poolRoutes(),
                                 batchAccountRoutes(),
                                 applicationRoutes(),
                                 certificateRoutes(),
                                 connectionRoutes(),
                                 groupRoutes(),
                                 catalogueRoutes(),
                                 resources::storageRoutes(),
                                 batchai::workspaceRoutes(),
                                 batchai::clusterRoutes(),
                                 batchai::jobRoutes()};
  return std::views::join(tables);
}

bool isAbsentStorage(const Target& target) {
  return !target.segments.empty() && target.segments.front() == resources::absentStorageRoot;
}

void checkApiVersion(std::string_view version) {
  if (version.empty()) {
    throw ArmError(400, "MissingApiVersionParameter",
                   "The api-version query parameter (?api-version=) is required for all requests.");
  }
  constexpr std::size_t dateSize = 10;
  if (version.size() >= dateSize && parseTime(version.substr(0, dateSize))) {
    const std::string_view stage = version.substr(dateSize);
    if (stage.empty() || batch::findListed("-preview|-alpha|-beta|-rc|-privatepreview", stage))
      return;
  }
  throw ArmError(400, "InvalidApiVersionParameter",
                 fmt::format("The api-version '{}' is invalid. It must be a date, as in "
                             "'2024-07-01' or '2024-07-01-preview'.",
                             version));
}

/// Copies to each running account what the management records say about it.
void informAccounts(ById<ResourceGroup>& groups, const Records& records) {
  for (auto& [id, group] : groups) {
    for (auto& [name, record] : group.holdings<HeldAccounts>().records) {
      record.account->resourceId = record.id;
      record.account->serviceLogStorage = resources::serviceLogStorageOf(records, record.id);
    }
  }
}

Response dispatchCall(Call& call) {
  if (isAbsentStorage(call.target)) return resources::serveAbsentStorage(call);
  if (!isPublic(call.target)) checkApiVersion(call.apiVersion());
  const auto found =
      findRoute(allRoutes(), call.request.method, call.target.segments, call.parameters);
  if (found.handler != nullptr) return (*found.handler)(call);
  if (auto answer = resources::serveRecord(call)) {
    if (call.request.method != "GET") informAccounts(call.groups, call.records);
    return std::move(*answer);
  }
  if (auto answer = resources::serveRoleDefinition(call)) return std::move(*answer);
  if (auto answer = call.operations.poll(call)) return std::move(*answer);
  if (lower(call.target.encodedPath).find("operationresults/") != std::string::npos) {
    throw ArmError(404, "OperationNotFound", "The operation is unknown, or no longer kept.");
  }
  throw ArmError(
      501, "NotImplemented",
      "batchite does not implement " + call.request.method + ' ' + call.target.encodedPath);
}

/// Whether the last provider in the path is Batch's.
bool isForBatch(const Target& target) {
  const auto backwards = std::views::reverse(target.segments);
  const auto provider =
      std::ranges::adjacent_find(backwards, [](const auto& name, const auto& word) {
        return equalNoCase(word, "providers") && startsWithNoCase(name, "Microsoft.");
      });
  return provider != backwards.end() && equalNoCase(*provider, "Microsoft.Batch");
}

Response answerOrRefusal(Call& call) {
  try {
    return dispatchCall(call);
  } catch (const ArmError& error) {
    return armErrorResponse(error);
  } catch (const BatchError& error) {
    // Batch's resource provider passes on a data-plane error by turning its values into details.
    const std::string message =
        fmt::format("{}\nRequestId:{}\nTime:{}", error.kind->message, call.exchange.requestId,
                    formatTime(call.exchange.time));
    ArmError passedOn = batchRefusal(error.kind->status, error.kind->code, message, error.values);
    if (!isForBatch(call.target)) passedOn.target = {};
    Response response = armErrorResponse(passedOn);
    response.note = describe(error);
    return response;
  }
}

/// Notes what must be stored after a write. A write changes only the group that its path names.
void noteWrite(State& state, const Call& call, const Response& response) {
  const auto& segments = call.target.segments;
  if (call.request.method == "GET" || call.request.method == "HEAD" || segments.size() < 4) return;
  const std::string id = "/subscriptions/" + segments[1] + "/resourceGroups/" + segments[3];
  if (state.groups.contains(id) || response.status == 200 || response.status == 202) {
    state.unsavedGroups.insert(id);
  }
}

}  // namespace

bool isManagementPath(const Target& target) {
  if (target.segments.empty()) return false;
  const std::string root = lower(target.segments.front());
  return root == "subscriptions" || root == "providers" || root == "tenants" || isPublic(target);
}

bool isPublic(const Target& target) {
  return equalNoCase(target.encodedPath, "/metadata/endpoints") || isAbsentStorage(target);
}

Plane::Plane(Accounts& accounts, Settings settings)
    : accounts_(accounts), settings_(std::move(settings)) {
  resources::serveStorageNames({}, accounts_.home().host());
}

Plane::~Plane() = default;

void Plane::restore(std::unique_ptr<State> state) {
  state_ = std::move(state);
  if (!state_) return;
  adoptStorage();
  informAccounts(state_->groups, state_->records);
  shareProfiles(state_->groups);
}

void Plane::adoptStorage() {
  for (const auto& [id, group] : state_->groups) {
    if (group.isHome) resources::adoptLinkedStorage(state_->records, id, accounts_.home().host());
  }
  resources::serveStorageNames(state_->records, accounts_.home().host());
  // Each start makes the linked account's record anew, from that start's options.
  state_->records.unsaved.clear();
}

std::vector<identity::RoleAssignment> Plane::roleAssignmentsOf(std::string_view principalId) const {
  if (!state_) return {};
  return resources::roleAssignmentsOf(state_->records, principalId);
}

std::vector<std::string> Plane::identityIds() const {
  if (!state_) return {};
  return resources::identityIds(state_->records);
}

Response Plane::handle(const Request& request, const Target& target, const Exchange& exchange,
                       StorageTurn* storageTurn) {
  if (!state_) {
    state_ = std::make_unique<State>();
    ResourceGroup home =
        makeHomeGroup(settings_.subscription, settings_.resourceGroup, accounts_.home());
    state_->unsavedGroups.insert(home.id);
    state_->groups[home.id] = std::move(home);
    adoptStorage();
  }
  Call call{request,        target,          exchange,           accounts_,
            state_->groups, state_->records, state_->operations, settings_.strictImages,
            storageTurn};
  Response response = answerOrRefusal(call);
  if (!state_->records.unsaved.empty())
    resources::serveStorageNames(state_->records, accounts_.home().host());
  if (settings_.stored) {
    noteWrite(*state_, call, response);
  } else {
    state_->records.unsaved.clear();
  }
  response.headers.append({{"Cache-Control", "no-cache"},
                           {"Pragma", "no-cache"},
                           {"Expires", "-1"},
                           {"x-ms-request-id", exchange.requestId},
                           {"x-ms-correlation-request-id", exchange.requestId}});
  if (const auto clientId = request.header("x-ms-client-request-id")) {
    response.headers.add({"x-ms-client-request-id", std::string(*clientId)});
  }
  return response;
}

}  // namespace batchite::api::management
