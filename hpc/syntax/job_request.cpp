#include "hpc/syntax/job_request.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "hpc/refusal.hpp"
#include "hpc/syntax/dialects.hpp"
#include "hpc/syntax/signals.hpp"
#include "hpc/syntax/times.hpp"

namespace batchite::hpc {
namespace {

constexpr std::string_view sharedSlurmOptions =
    "A,account= acctg-freq= bb= bbf= b,begin= D,chdir= cluster-constraint= M,clusters= comment= "
    "C,constraint= container= container-id= contiguous S,core-spec= cores-per-socket= cpu-freq= "
    "cpus-per-gpu= c,cpus-per-task= deadline= delay-boot= d,dependency= m,distribution= dry-run "
    "e,error= x,exclude= exclusive? export= extra= B,extra-node-info= gid= gpu-bind= gpu-freq= "
    "G,gpus= gpus-per-node= gpus-per-socket= gpus-per-task= gres= gres-flags= h,help hint= H,hold "
    "i,input= J,job-name= L,licenses= mail-type= mail-user= mcs-label= mem= mem-bind= mem-per-cpu= "
    "mem-per-gpu= mincpus= network= nice? k,no-kill? F,nodefile= w,nodelist= N,nodes= n,ntasks= "
    "ntasks-per-core= ntasks-per-gpu= ntasks-per-node= ntasks-per-socket= open-mode= o,output= "
    "O,overcommit s,oversubscribe p,partition= power= prefer= priority= profile= propagate? q,qos= "
    "Q,quiet reboot reservation= signal= sockets-per-node= spread-job switches= tasks-per-node= "
    "test-only thread-spec= threads-per-core= t,time= time-min= tmp= tres-bind= tres-per-task= "
    "uid= usage use-min-nodes v,verbose V,version wckey= ";
constexpr std::string_view sbatchOnlyOptions =
    "a,array= batch= export-file= get-user-env? ignore-pbs kill-on-invalid-dep= no-requeue "
    "parsable requeue W,wait wait-all-nodes= wrap=";
constexpr std::string_view srunOnlyOptions =
    "accel-bind= bcast? bcast-exclude= compress? cpu-bind= cpu_bind= X,disable-status epilog= "
    "exact het-group= I,immediate? jobid= K,kill-on-bad-exit? l,label mpi= msg-timeout= multi-prog "
    "Z,no-allocate overlap E,preserve-env prolog= pty? quit-on-interrupt r,relative= resv-ports? "
    "send-libs? slurmd-debug= task-epilog= task-prolog= T,threads= u,unbuffered W,wait= x11?";

/// These ask for what happens anyway, or have been acted on by the time that options are applied.
constexpr std::string_view satisfiedOptions =
    "unbuffered quit-on-interrupt disable-status ignore-pbs";
/// Nearly every script has some of these, and no result depends on them.
constexpr std::string_view harmlessOptions =
    "mail-type mail-user cpu-bind cpu_bind mem-bind hint wckey verbose get-user-env";
constexpr std::string_view mailTypes =
    "none begin end fail requeue all invalid_depend stage_out time_limit time_limit_90 "
    "time_limit_80 time_limit_50 array_tasks";

Dialect dialectOf(Submitter submitter) {
  if (submitter == Submitter::qsub) return pbsDialect();
  if (submitter == Submitter::bsub) return lsfDialect();
  const auto own = submitter == Submitter::srun ? srunOnlyOptions : sbatchOnlyOptions;
  return {"#SBATCH", std::string(sharedSlurmOptions).append(own), OptionStyle::leading,
          [](const Options& options, Words& /*warnings*/) { return options; }};
}

Options directivesIn(JobRequest& request, const Dialect& dialect) {
  return parseDirectives(request.script, dialect.marker, dialect.options, dialect.style,
                         request.warnings);
}

/// Gives one of Slurm's options its meaning.
class OptionApplier {
 public:
  OptionApplier(JobRequest& request, const Option& option)
      : request_(request), job_(request.job), option_(option), value_(option.value) {}

  void apply() {
    request_.origins[option_.name] = option_.origin;
    if (applyText() || applyFlag() || applyCount() || applyOther()) return;
    if (applyStep()) return;
    checkUnused();
    if (isOneOf(option_.name, satisfiedOptions) || isOneOf(option_.name, harmlessOptions)) return;
    request_.warnings.push_back(noEffect(option_, "--" + option_.name));
  }

 private:
  [[nodiscard]] bool is(std::string_view name) const { return option_.name == name; }

  [[noreturn]] void refuse(const std::string& message = {}) const {
    throw Refusal(
        message.empty() ? fmt::format("Invalid --{} specification", option_.name) : message,
        exitBadOption, option_.origin);
  }

  [[nodiscard]] int valid(std::optional<int> number) const {
    if (!number) refuse();
    return *number;
  }

  [[nodiscard]] bool chooses(std::string_view yes, std::string_view no) const {
    if (!equalNoCase(value_, yes) && !equalNoCase(value_, no)) refuse();
    return equalNoCase(value_, yes);
  }

  [[nodiscard]] int positive() const {
    const auto number = parseCount(value_, is("ntasks") ? maxHosts : 10'000);
    if (number.value_or(0) == 0) {
      throw Refusal(fmt::format("Invalid numeric value \"{}\" for --{}.", value_, option_.name), 1,
                    option_.origin);
    }
    return *number;
  }

  /// The value, if it can be read.
  [[nodiscard]] std::string checked(const auto& parsed) const {
    if (!parsed) refuse();
    return value_;
  }

  template <class Member, class Read>
  bool set(std::string_view name, Member& member, const Read& read) {
    if (is(name)) member = read();
    return is(name);
  }

  bool applyText() {
    const auto text = [&] { return value_; };
    const auto file = [&] { return equalNoCase(value_, "none") ? "/dev/null" : value_; };
    return set("job-name", job_.name, text) || set("partition", job_.partition, text) ||
           set("account", job_.account, text) || set("comment", job_.comment, text) ||
           set("chdir", job_.directory, text) || set("export", request_.exports, text) ||
           set("input", job_.input, file) || set("output", job_.output, file) ||
           set("error", job_.error, file) || set("qos", job_.qos, text);
  }

  bool applyFlag() {
    const auto on = [] { return true; };
    return set("hold", job_.held, on) || set("label", job_.label, on) ||
           set("overcommit", job_.overcommit, on) || set("no-requeue", job_.noRequeue, on) ||
           set("requeue", job_.noRequeue, [] { return false; }) ||
           set("exclusive", request_.exclusive, [&] { return exclusive(); }) ||
           set("parsable", request_.parsable, on) || set("quiet", request_.quiet, on) ||
           set("dry-run", request_.dryRun, on) || set("test-only", request_.testOnly, on) ||
           (job_.submitter != Submitter::srun && set("wait", request_.wait, on)) ||
           set("open-mode", job_.append, [&] { return appends(); }) ||
           set("kill-on-invalid-dep", job_.killOnInvalidDependency,
               [&] { return chooses("yes", "no"); });
  }

  bool applyCount() {
    const auto count = [&] { return positive(); };
    const auto size = [&] { return valid(parseMebibytes(value_)); };
    const auto gpus = [&] { return valid(parseGpus("gpu:" + value_)); };
    return set("ntasks", job_.tasks, count) || set("cpus-per-task", job_.cpusPerTask, count) ||
           set("ntasks-per-node", job_.tasksPerNode, count) ||
           set("tasks-per-node", job_.tasksPerNode, count) || set("mem", job_.mebibytes, size) ||
           set("mem-per-cpu", job_.mebibytesPerCpu, size) || set("gpus", job_.gpus, gpus) ||
           set("mincpus", job_.leastCpus, count) ||
           set("cpus-per-gpu", request_.cpusPerGpu, count) ||
           set("gpus-per-node", job_.gpusPerNode, gpus) ||
           set("gpus-per-task", request_.gpusPerTask, gpus) ||
           set("time", request_.minutes, [&] { return valid(parseTimeLimit(value_)); });
  }

  bool applyOther() {
    if (is("multi-prog")) refuse("--multi-prog is not available here");
    if (is("wrap") && !option_.origin.empty()) refuse("--wrap belongs on the command line");
    return is("wrap") || set("nodes", job_.nodes, [&] { return leastNodes(); }) ||
           set("gres", job_.gpusPerNode, [&] { return gpusInGres(); }) ||
           set("array", job_.array, [&] { return array(); }) ||
           set("dependency", job_.dependency, [&] { return dependency(); }) ||
           set("begin", request_.begin, [&] { return checked(parseStartTime(value_, Time())); }) ||
           set("signal", job_.signal, [&] { return checked(parseEarlySignal(value_)); }) ||
           set("distribution", job_.cyclic, [&] { return cyclic(); });
  }

  bool applyStep() {
    const auto on = [] { return true; };
    const auto count = [&] { return valid(parseCount(value_.empty() ? "1" : value_)); };
    const auto hosts = [&] {
      const auto names = expandHostList(value_);
      if (!names) refuse();
      return *names;
    };
    StepWishes& step = request_.step;
    return set("exact", step.exact, on) || set("overlap", step.overlap, on) ||
           set("kill-on-bad-exit", job_.killOnBadExit, [&] { return count() != 0; }) ||
           (job_.submitter == Submitter::srun &&
            (set("nodelist", step.required, hosts) || set("exclude", step.excluded, hosts) ||
             set("relative", step.firstNode, count) || set("immediate", step.patience, count) ||
             is("jobid")));
  }

  /// Checks the values of options that have no effect here, because Slurm would refuse a bad one.
  void checkUnused() const {
    if (is("tmp") && !parseMebibytes(value_)) refuse();
    if (is("mem-per-gpu") && !parseMebibytes(value_)) refuse();
    if (is("time-min") && !parseTimeLimit(value_)) refuse();
    if (is("deadline") && !parseStartTime(value_, Time())) refuse();
    if (is("mail-type") && std::ranges::none_of(split(lower(value_), ","), [](const auto& type) {
          return isOneOf(type, mailTypes);
        })) {
      refuse();
    }
    if (is("hint") && !isOneOf(value_, "compute_bound memory_bound multithread nomultithread"))
      throw Refusal(fmt::format("unrecognized --hint argument \"{}\"", value_), 1, option_.origin);
    if (isOneOf(option_.name, "ntasks-per-core ntasks-per-socket ntasks-per-gpu threads-per-core"))
      std::ignore = positive();
  }

  /// Slurm reads only the first letter, and `SLURM_OPEN_MODE` has no more.
  [[nodiscard]] bool appends() const {
    if (lower(value_).find_first_of("at") != 0) refuse();
    return startsWithNoCase(value_, "a");
  }

  /// There is one user, so `user` and `mcs` keep nobody out.
  [[nodiscard]] bool exclusive() const {
    if (!value_.empty() && !isOneOf(lower(value_), "exclusive oversubscribe user mcs")) refuse();
    return value_.empty() || equalNoCase(value_, "exclusive");
  }

  [[nodiscard]] bool cyclic() const {
    const std::string method = lower(value_.substr(0, value_.find_first_of(":,=")));
    if (!isOneOf(method, "* block cyclic plane arbitrary pack nopack")) refuse();
    if (isOneOf(method, "plane arbitrary"))
      request_.warnings.push_back(noEffect(option_, "--distribution=" + value_));
    return method == "cyclic";
  }

  [[nodiscard]] int leastNodes() const {
    const std::size_t dash = value_.find('-');
    const auto least = parseCount(value_.substr(0, dash), maxHosts);
    const auto most = dash == std::string::npos ? least : parseCount(value_.substr(dash + 1));
    if (!least || !most || *least == 0 || *most < *least)
      refuse("Invalid node count specification");
    return *least;
  }

  int gpusInGres() {
    const auto gpus = parseGpus(value_);
    if (!gpus) refuse("Invalid generic resource (gres) specification");
    for (const std::string& resource : split(value_, ",")) {
      if (parseGpus(resource) == 0)
        request_.warnings.push_back(noEffect(option_, "--gres=" + resource));
    }
    return *gpus;
  }

  [[nodiscard]] std::string array() const {
    const auto array = parseArraySpec(value_);
    if (!array) {
      throw Rejection(fmt::format("an array is like 0-15:2,20%4, with up to {} indices up to {}",
                                  maxArraySize, maxArrayIndex),
                      "Invalid job array specification", option_.origin);
    }
    return formatArraySpec(*array);
  }

  [[nodiscard]] std::string dependency() const {
    // LSF's may name jobs, so they are checked once those have been looked up.
    if (job_.submitter != Submitter::bsub && !parseDependencies(value_)) {
      throw Rejection(
          "a dependency is singleton, or after, afterok, afternotok, afterany or aftercorr with "
          "job ids, as in afterok:7:8",
          "Job dependency problem", option_.origin);
    }
    return value_;
  }

  JobRequest& request_;
  JobDescription& job_;
  const Option& option_;
  const std::string& value_;
};

void checkBatchScript(std::string_view script) {
  if (script.empty()) throw Refusal("Batch script is empty!");
  if (script.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Refusal("Batch script contains only whitespace!");
  }
  if (!script.starts_with("#!")) {
    throw Refusal(
        "This does not look like a batch script.  The first\n"
        "line must start with #! followed by the path to an interpreter.\n"
        "For instance: #!/bin/sh");
  }
}

/// Refuses conflicting memory options. An option may override a variable such as
/// `SBATCH_MEM_PER_CPU`, but not another option.
void checkMemoryOptions(const JobRequest& request, const Options& options) {
  std::set<std::string> given;
  for (const Option& option : options) {
    const bool fromVariable = option.origin.starts_with('S');
    if (!fromVariable && isOneOf(option.name, "mem mem-per-cpu mem-per-gpu"))
      given.insert(option.name);
  }
  if (given.size() > 1) {
    throw Refusal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.", 1,
                  request.originOf({"mem-per-gpu", "mem-per-cpu"}));
  }
}

/// As in Slurm, `sbatch` reads the other schedulers' directives too, and its own win.
Options foreignDirectives(JobRequest& request) {
  Options options;
  for (const Dialect& other : {pbsDialect(), lsfDialect()}) {
    for (Option& option : other.translate(directivesIn(request, other), request.warnings)) {
      // An option with no origin is only that scheduler's default, so skip it.
      if (!option.origin.empty()) options.push_back(std::move(option));
    }
  }
  return options;
}

}  // namespace

Arguments parseSubmitArguments(Submitter submitter, const Words& words) {
  const Dialect dialect = dialectOf(submitter);
  return parseArguments(words, dialect.options, dialect.style);
}

JobRequest parseJobRequest(Submitter submitter, const Options& commandLine,
                           std::string_view script) {
  JobRequest request{.job = {.submitter = submitter}, .script = plainText(script)};
  if (submitter == Submitter::sbatch) checkBatchScript(request.script);
  const Dialect dialect = dialectOf(submitter);
  Arguments given{.options = directivesIn(request, dialect)};
  given.options.insert(given.options.end(), commandLine.begin(), commandLine.end());
  if (submitter == Submitter::sbatch && !given.has("ignore-pbs")) {
    for (const Option& option : foreignDirectives(request)) OptionApplier(request, option).apply();
  }
  for (const Option& option : dialect.translate(given.options, request.warnings)) {
    OptionApplier(request, option).apply();
  }
  checkMemoryOptions(request, given.options);
  return request;
}

}  // namespace batchite::hpc
