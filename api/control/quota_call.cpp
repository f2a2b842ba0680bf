#include <algorithm>
#include <optional>

#include "api/control/call.hpp"

namespace batchite::api::control {
namespace {

/// Into the open object. With no `limit`, only what is used is known.
void writeUsage(JsonWriter& json, int used, std::optional<int> limit) {
  json.member("used", used);
  if (limit) json.member("limit", *limit).member("left", std::max(*limit - used, 0));
}

/// The families that have a limit or are in use.
void writeFamilies(JsonWriter& json, const scheduler::Account& account) {
  const ById<int>& limits = account.settings.quota.familyCores;
  ById<int> families = account.familyCoresInUse;
  std::erase_if(families, [](const auto& family) { return family.second == 0; });
  for (const auto& [family, limit] : limits) families.try_emplace(family, 0);

  json.key("families").beginArray();
  for (const auto& [family, used] : families) {
    const auto limit = limits.find(family);
    json.beginObject().member("name", family);
    writeUsage(json, used, limit != limits.end() ? std::optional(limit->second) : std::nullopt);
    json.endObject();
  }
  json.endArray();
}

}  // namespace

void writeQuota(JsonWriter& json, const scheduler::Account& account) {
  const scheduler::Quota& quota = account.settings.quota;
  const auto write = [&](std::string_view name, int used, int limit) {
    writeUsage(json.key(name).beginObject(), used, limit);
    json.endObject();
  };
  json.beginObject();
  write("dedicatedCores", account.coresInUse.dedicated, quota.dedicatedCores);
  writeFamilies(json, account);
  write("lowPriorityCores", account.coresInUse.lowPriority, quota.lowPriorityCores);
  write("pools", static_cast<int>(account.pools.size()), quota.pools);
  write("activeJobs", account.activeJobsAndSchedules, quota.activeJobs);
  json.endObject();
}

void readQuota(const Call& call) {
  JsonWriter json;
  writeQuota(json, call.host.account());
  call.reply(jsonAnswer(json));
}

}  // namespace batchite::api::control
