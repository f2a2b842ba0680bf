#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "base/printable.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/commands/table.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

struct AccountingField {
  std::string_view name;
  int width = 10;  ///< Negative to align left.
};

// An abbreviation means the first that it fits. Those that `accountingRow` lacks are left blank.
// clang-format off
constexpr auto accountingFields = std::to_array<AccountingField>({
    {"Account"}, {"AllocCPUS"}, {"AllocNodes"}, {"AllocTRES"}, {"AveCPU"}, {"AveRSS"}, {"AveVMSize"},
    {"Cluster"}, {"Comment", 14}, {"CPUTime"}, {"CPUTimeRAW"}, {"DerivedExitCode", 15}, {"Elapsed"},
    {"ElapsedRaw"}, {"Eligible", 19}, {"End", 19}, {"ExitCode", 8}, {"Group", 9}, {"JobID", -12},
    {"JobIDRaw", -12}, {"JobName"}, {"MaxDiskRead", 12}, {"MaxDiskWrite", 12}, {"MaxRSS"},
    {"MaxVMSize"}, {"NCPUS"}, {"NNodes", 8}, {"NodeList", 15}, {"NTasks", 8}, {"Partition"},
    {"Priority"}, {"QOS"}, {"Reason", 22}, {"ReqCPUS", 8}, {"ReqMem"}, {"ReqNodes", 8}, {"ReqTRES"},
    {"Start", 19}, {"State"}, {"Submit", 19}, {"SystemCPU"}, {"Timelimit"}, {"TimelimitRaw"},
    {"TotalCPU"}, {"User", 9}, {"UserCPU"}, {"WorkDir", 20},
});
// clang-format on

std::vector<AccountingField> chooseFields(const Arguments& arguments) {
  Words items;
  for (const auto& [name, value, origin] : arguments.options) {
    if (name == "format" || name == "fields") items.push_back(value);
    if (name == "brief") items.emplace_back("JobID,State,ExitCode");
  }
  if (items.empty()) {
    items.push_back(variable("SACCT_FORMAT")
                        .value_or("JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"));
  }
  std::vector<AccountingField> fields;
  for (const std::string& item : split(joined(items, ","), ", ")) {
    std::string_view width = item;
    const std::string_view name = takePart(width, "%");
    const auto* known = std::ranges::find_if(accountingFields, [&](const AccountingField& field) {
      return startsWithNoCase(field.name, name);
    });
    if (known == accountingFields.end())
      throw Refusal(fmt::format("Invalid field requested: \"{}\"", name));
    const int asked = parseNumber<short>(width).value_or(0);
    fields.push_back({known->name, asked != 0 ? asked : known->width});
  }
  return fields;
}

Row accountingRow(BatchClient& client, const JobLine& line) {
  const JobDescription& job = line.job.description;
  const Element& element = line.element;
  const Duration elapsed = line.elapsed(client.now());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed).count();
  const std::int64_t cpus = line.cpus();
  return {{"Account", job.account},
          {"AllocCPUS", std::to_string(cpus)},
          {"AllocNodes", std::to_string(element.start ? job.nodes : 0)},
          {"Cluster", std::string(clusterName)},
          {"Comment", job.comment},
          {"CPUTime", formatLongSpan(elapsed * cpus)},
          {"CPUTimeRAW", std::to_string(seconds * cpus)},
          {"Elapsed", formatLongSpan(elapsed)},
          {"ElapsedRaw", std::to_string(seconds)},
          {"End", timeOrUnknown(element.end)},
          {"ExitCode", fmt::format("{}:{}", element.exitCode, element.signal)},
          {"JobID", line.id()},
          {"JobIDRaw", std::to_string(element.id)},
          {"JobName", job.name},
          {"NCPUS", std::to_string(cpus)},
          {"NNodes", std::to_string(job.nodes)},
          {"NodeList", element.start ? line.nodes(client) : "None assigned"},
          {"Partition", job.partition},
          {"Reason", line.reason},
          {"ReqCPUS", std::to_string(job.cpuCount())},
          {"ReqMem", job.mebibytes > 0 ? fmt::format("{}M", job.mebibytes) : ""},
          {"ReqNodes", std::to_string(job.nodes)},
          {"Start", timeOrUnknown(element.start)},
          {"State", element.state == JobState::cancelled ? fmt::format("CANCELLED by {}", getuid())
                                                         : stateName(element.state)},
          {"Submit", formatLocalTime(line.job.submitTime)},
          {"Timelimit", formatTimeLimit(job.minutes)},
          {"TimelimitRaw", job.minutes == noTimeLimit ? "UNLIMITED" : std::to_string(job.minutes)},
          {"User", job.user},
          {"WorkDir", job.directory}};
}

/// The line for the script, or for the program of an `srun`.
Row stepRow(Row row, const JobLine& line) {
  const JobDescription& job = line.job.description;
  const bool script = job.submitter != Submitter::srun;
  for (const char* id : {"JobID", "JobIDRaw"}) row[id] += script ? ".batch" : ".0";
  for (const char* name : {"Partition", "User", "Timelimit", "TimelimitRaw", "WorkDir", "ReqMem",
                           "Reason", "Comment"}) {
    row.erase(name);
  }
  if (script) row["JobName"] = "batch";
  row["NTasks"] = std::to_string(script ? 1 : job.taskCount());
  if (line.element.state == JobState::cancelled || line.element.state == JobState::timeout) {
    row["State"] = "CANCELLED";
    row["ExitCode"] = "0:9";
  }
  return row;
}

std::string formatAccounting(const Arguments& arguments, const std::vector<AccountingField>& fields,
                             const std::vector<Row>& rows) {
  const bool parsable = arguments.has("parsable") || arguments.has("parsable2");
  const std::string separator = parsable ? arguments.find("delimiter").value_or("|") : " ";
  std::string table;
  const auto addLine = [&](const auto& textOf) {
    for (const AccountingField& field : fields) {
      const std::string text = textOf(field);
      const std::size_t width = std::abs(field.width);
      if (parsable) {
        table += text;
      } else {
        table += text.size() > width ? fitText(text, width - 1, true) + '+'
                                     : fitText(text, width, field.width > 0);
      }
      if (&field != &fields.back() || !arguments.has("parsable2")) table += separator;
    }
    table += '\n';
  };
  if (!arguments.has("noheader")) {
    addLine([&](const AccountingField& field) {
      return std::string(parsable ? field.name : field.name.substr(0, std::abs(field.width)));
    });
    if (!parsable)
      addLine([](const AccountingField& field) { return std::string(std::abs(field.width), '-'); });
  }
  for (const Row& row : rows) {
    addLine([&](const AccountingField& field) {
      return row.contains(field.name) ? printable(row.at(field.name)) : "";
    });
  }
  return table;
}

Time windowEdge(const Arguments& arguments, std::string_view option, Time now, Time usual) {
  const auto text = arguments.find(option);
  const auto time = text ? parseLocalTime(*text, now) : usual;
  if (!time) throw Refusal(fmt::format("Invalid time specification: {}", *text));
  return *time;
}

}  // namespace

int sacct(const Voice& voice, const Words& words) {
  const Arguments arguments = parseQueryArguments(
      voice, words,
      "A,accounts= L,allclusters X,allocations a,allusers b,brief delimiter= D,duplicates "
      "E,endtime= fields= o,format= h,help e,helpformat j,jobs= local name= noconvert n,noheader "
      "p,parsable P,parsable2 r,partition= S,starttime= s,state= u,user=",
      "x,associations= M,clusters= c,completion C,constraints= federation F,flags= g,group= l,long "
      "I,ncpus= i,nnodes= N,nodelist= q,qos= R,reason= T,truncate units= W,wckeys=");
  if (answerHelp(voice, arguments)) return 0;
  if (arguments.has("helpformat")) {
    for (const AccountingField& field : accountingFields)
      writeOutput(fmt::format("{}\n", field.name));
    return 0;
  }
  if (!arguments.operands.empty())
    throw Refusal("Unknown arguments: " + arguments.operands.front());
  JobFilter filter(arguments);
  filter.addIds(arguments.find("jobs").value_or(""), "Bad job/step specified: ");
  const std::vector<AccountingField> fields = chooseFields(arguments);

  BatchClient client;
  catchUp(client);
  const Time from = windowEdge(arguments, "starttime", client.now(), Time::min());
  const Time until = windowEdge(arguments, "endtime", client.now(), never);
  const JobSelection selection = selectJobs(client, filter);
  std::vector<Row> rows;
  for (const JobLine& line : linesOf(client, selection.jobs, true)) {
    if (line.element.end.value_or(never) < from ||
        std::chrono::floor<std::chrono::seconds>(line.job.submitTime) > until) {
      continue;
    }
    rows.push_back(accountingRow(client, line));
    if (line.element.start && !arguments.has("allocations"))
      rows.push_back(stepRow(rows.back(), line));
  }
  writeOutput(formatAccounting(arguments, fields, rows));
  return 0;
}

}  // namespace batchite::hpc
