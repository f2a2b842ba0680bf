#include "emulator/cli/quota.hpp"

#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "emulator/cli/control_client.hpp"
#include "emulator/cli/launch.hpp"

namespace batchite::cli {
namespace {

constexpr std::string_view quotaColumns = "{:<36} {:>8} {:>8} {:>8}\n";

std::string quotaRow(const std::string& label, const nlohmann::json& usage) {
  const auto cell = [&](const char* name) {
    return usage.contains(name) ? usage.at(name).dump() : "-";
  };
  return fmt::format(quotaColumns, label, cell("used"), cell("left"), cell("limit"));
}

}  // namespace

std::string quotaTable(const nlohmann::json& quota) {
  std::string table = fmt::format(quotaColumns, "", "used", "left", "limit");
  table += quotaRow("dedicated cores", quota.at("dedicatedCores"));
  for (const nlohmann::json& family : quota.at("families")) {
    table += quotaRow("  " + printable(family.at("name").get<std::string>()), family);
  }
  return table + quotaRow("low-priority cores", quota.at("lowPriorityCores")) +
         quotaRow("pools", quota.at("pools")) +
         quotaRow("active jobs and schedules", quota.at("activeJobs"));
}

int printQuota(const QuotaArguments& arguments) {
  const nlohmann::json quota = callControl(arguments.port, "GET", "quota");
  printNow(arguments.json ? quota.dump() + '\n' : quotaTable(quota));
  return 0;
}

}  // namespace batchite::cli
