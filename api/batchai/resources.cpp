#include "api/batchai/resources.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "api/management/long_operations.hpp"
#include "api/ports/host.hpp"

namespace batchite::api::management::batchai {
namespace {

/// In Batch AI and in Batch alike.
constexpr std::size_t longestName = 64;

constexpr std::array secretMembers{"adminUserPassword", "accountKey", "password"};

template <class Names>
std::optional<std::string> spellingIn(const Names& names, std::string_view name) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view known) { return equalNoCase(known, name); });
  return found != names.end() ? std::optional<std::string>(*found) : std::nullopt;
}

void dropSecrets(Json& json, bool inSecrets = false) {
  if (json.is_array()) {
    for (Json& item : json) dropSecrets(item, inSecrets);
  } else if (json.is_object()) {
    for (auto member = json.begin(); member != json.end();) {
      const std::string& name = member.key();
      dropSecrets(*member, equalNoCase(name, "secrets"));
      const bool secret =
          spellingIn(secretMembers, name) || (inSecrets && equalNoCase(name, "value"));
      member = secret ? json.erase(member) : std::next(member);
    }
  }
}

}  // namespace

scheduler::Account& batchAccount(const Call& call) {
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
  return fmt::format("batchai-{}-{}", batchAccount(call).nextSerial(), resource.name)
      .substr(0, longestName);
}

Json echoProperties(const Call& call, const Json& body,
                    std::initializer_list<std::string_view> used,
                    std::initializer_list<std::string_view> inert) {
  Json echo = Json::object();
  for (const auto& member : objectAt(body, "properties").items()) {
    std::optional<std::string> name = spellingIn(used, member.key());
    if (!name) {
      name = spellingIn(inert, member.key());
      if (!name) throw invalidSetting("properties." + member.key(), "There is no such property");
      call.accounts.home().host().warnOnce(
          fmt::format("Batch AI's {} is echoed, but has no effect here", *name));
    }
    echo[*name] = member.value();
  }
  dropSecrets(echo);
  return echo;
}

int countAt(const Json& body, const std::string& path, int least) {
  const std::optional<int> count = integerAt(body, path);
  if (!count) throw missingProperty(path);
  if (*count < least) throw invalidSetting(path, fmt::format("It must be at least {}", least));
  return *count;
}

Json describeResource(const Resource& resource, std::string_view type) {
  Json properties = resource.properties;
  properties["creationTime"] = formatTime(resource.created);
  properties["provisioningState"] = "succeeded";
  properties["provisioningStateTransitionTime"] = formatTime(resource.created);
  return {{"id", resource.id},
          {"name", resource.name},
          {"type", fmt::format("Microsoft.BatchAI/{}", type)},
          {"properties", std::move(properties)}};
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
