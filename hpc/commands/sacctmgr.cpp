#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "hpc/commands/commands.hpp"
#include "hpc/commands/table.hpp"
#include "hpc/job.hpp"
#include "hpc/refusal.hpp"

// No accounts are kept, and a job may name any. Tools that check an account take an empty list to
// mean that any is allowed, but would refuse one that a non-empty list lacked.

namespace batchite::hpc {
namespace {

// clang-format off
constexpr auto associationFields = std::to_array<AccountingField>({
    {"Account"}, {"Admin"}, {"Cluster"}, {"DefaultAccount"}, {"DefaultQOS"}, {"Descr"},
    {"EffectvUsage"}, {"FairShare"}, {"GrpJobs"}, {"GrpTRES"}, {"MaxJobs"}, {"MaxSubmit"},
    {"MaxTRES"}, {"MaxWall"}, {"Name"}, {"NormShares"}, {"Org"}, {"Partition"}, {"Priority"},
    {"QOS"}, {"RawShares"}, {"RawUsage"}, {"Share"}, {"User"},
});
// clang-format on

struct Entity {
  std::string_view name;
  std::string_view usualFormat;
  Row only;  ///< Its one row, if it has any.
};

Entity entityNamed(std::string_view word) {
  const std::array<Entity, 5> entities{{
      {"accounts", "Account,Descr,Org"},
      {"associations", "Cluster,Account,User,Partition,QOS"},
      {"clusters", "Cluster,QOS", {{"Cluster", std::string(clusterName)}, {"QOS", "normal"}}},
      {"qos", "Name,Priority,MaxWall", {{"Name", "normal"}, {"Priority", "0"}}},
      {"users", "User,DefaultAccount,Admin"},
  }};
  for (const Entity& entity : entities) {
    if (!word.empty() && startsWithNoCase(entity.name, word)) return entity;
  }
  throw Refusal(
      fmt::format("Cannot list '{}': name account, association, cluster, qos or user", word));
}

}  // namespace

int sacctmgr(const Voice& voice, const Words& words) {
  const Arguments arguments = parseQueryArguments(
      voice, words,
      "s,associations h,help i,immediate n,noheader p,parsable P,parsable2 Q,quiet r,readonly", "");
  if (answerHelp(voice, arguments)) return 0;
  const Words& operands = arguments.operands;
  if (operands.size() < 2 || !isOneOf(lower(operands.front()), "list show"))
    throw Refusal("No accounts are kept here, so it can only list, as in: list cluster");
  const Entity entity = entityNamed(operands[1]);
  std::string_view format = entity.usualFormat;
  for (std::string_view word : operands) {
    if (equalNoCase(takePart(word, "="), "format")) format = word;
  }
  const std::vector<Row> rows(entity.only.empty() ? 0 : 1, entity.only);
  writeOutput(formatAccounting(arguments, accountingFieldsNamed(format, associationFields), rows));
  return 0;
}

int sshare(const Voice& voice, const Words& words) {
  const Arguments arguments = parseQueryArguments(
      voice, words,
      "A,accounts= a,all M,clusters= o,format= l,long n,noheader p,parsable P,parsable2 u,users= "
      "U,Users",
      "");
  if (answerHelp(voice, arguments)) return 0;
  const std::string format = arguments.find("format").value_or(
      "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare");
  writeOutput(formatAccounting(arguments, accountingFieldsNamed(format, associationFields), {}));
  return 0;
}

}  // namespace batchite::hpc
