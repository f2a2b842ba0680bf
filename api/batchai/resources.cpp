#include "api/batchai/resources.hpp"

#include <utility>

#include <fmt/format.h>

#include "api/ports/host.hpp"
#include "scheduler/account_commands.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::management::batchai {
namespace {

/// Batch AI and Batch have the same limit.
constexpr std::size_t longestName = 64;

void noticeInertMembers(const Call& call, const Value& owner) {
  for (const Value& member : owner.children()) {
    noticeInertMembers(call, member);
    if (member.field() == nullptr || !member.field()->isInert) continue;
    call.accounts.home().host().notice(
        {notices::onlyEchoed, "",
         fmt::format("{} is echoed, but has no effect here.", member.name())});
  }
}

}  // namespace

scheduler::Commands homeCommands(const Call& call) {
  return call.accounts.home().host().commands();
}

const scheduler::Account& batchAccount(const Call& call) {
  return call.accounts.home().host().account();
}

Resource newResource(const Call& call, const std::string& parentId, std::string_view collection) {
  const std::string& name = call.parameters.back();
  if (name.size() > longestName || !isSpeltWith(name, "-_")) {
    throw ArmError(400, "InvalidResourceName",
                   "A name can have up to 64 letters, digits, hyphens and underscores.");
  }
  return {fmt::format("{}/{}/{}", parentId, collection, name), name, batchAccount(call).now()};
}

std::string newBatchId(const Call& call, const Resource& resource) {
  return fmt::format("batchai-{}-{}", homeCommands(call).run(scheduler::takeSerial), resource.name)
      .substr(0, longestName);
}

void checkProperties(const Call& call, const Value& properties) {
  if (const auto unknown = properties.unknown(); !unknown.empty()) {
    throw invalidSetting("properties." + unknown.front().name, "There is no such property");
  }
  noticeInertMembers(call, properties);
}

Description describeResource(const Resource& resource, std::string_view type, MemberWriter live,
                             std::optional<Time> deletingSince) {
  Description item{resource.id, resource.name, fmt::format("Microsoft.BatchAI/{}", type)};
  item.properties = [&resource, live = std::move(live), deletingSince](JsonWriter& json) {
    resource.properties.writeMembers(json, batch::later);
    json.member("creationTime", resource.created);
    json.member("provisioningState", deletingSince ? "deleting" : "succeeded");
    json.member("provisioningStateTransitionTime", deletingSince.value_or(resource.created));
    if (live) live(json);
  };
  return item;
}

Response accepted(const Call& call, const Workspace& workspace, Awaited awaited) {
  const auto pathIn = [&](std::string_view collection) {
    return fmt::format("{}/providers/Microsoft.BatchAI/locations/{}/{}/{}", call.subscriptionId(),
                       workspace.location, collection, call.exchange.requestId);
  };
  return call.operations.begin(call, {.resultPath = pathIn("operationstatuses"),
                                      .statusPath = pathIn("operationresults"),
                                      .awaited = std::move(awaited)});
}

}  // namespace batchite::api::management::batchai
