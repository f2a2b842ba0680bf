#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/dialects.hpp"
#include "hpc/syntax/lists.hpp"

namespace batchite::hpc {
namespace {

/// Those of OpenPBS's `qsub`, with Torque's `-d`, `-t` and `-w`.
constexpr std::string_view pbsOptions =
    "a= A= c= C= d= e= f h I j= J= k= l= m= M= N= o= p= P= q= r= R= S= t= u= v= V w= W= X z "
    "dry-run help version";

class PbsTranslator {
 public:
  explicit PbsTranslator(Words& warnings) : warnings_(warnings) {}

  Options translate(const Options& options) {
    add("kill-on-invalid-dep", "yes");
    for (const Option& option : options) {
      from_ = option;
      translateOne();
    }
    const std::string suffix = isArray_ ? "%A.%a" : "%A";
    addFile("output", join_ == "eo" ? error_ : output_, (join_ == "eo" ? "%x.e" : "%x.o") + suffix);
    if (join_ == "n") addFile("error", error_, "%x.e" + suffix);
    from_ = {};
    add("export", fmt::format("{},{}", exportAll_ ? "ALL" : "NONE", fmt::join(variables_, ",")));
    return std::move(result_);
  }

 private:
  void add(std::string name, std::string value = {}) {
    result_.push_back({std::move(name), std::move(value), from_.origin});
  }

  [[noreturn]] void refuse() const {
    throw PlainRefusal(fmt::format("qsub: illegal -{} value: {}", from_.name, from_.value), 2,
                       from_.origin);
  }

  void translateOne() {
    static const std::map<std::string, std::string> sameMeaning{
        {"A", "account"}, {"d", "chdir"}, {"h", "hold"},  {"J", "array"},        {"N", "job-name"},
        {"t", "array"},   {"w", "chdir"}, {"z", "quiet"}, {"dry-run", "dry-run"}};
    const auto& [name, value, origin] = from_;
    isArray_ = isArray_ || name == "J" || name == "t";
    if (const auto same = sameMeaning.find(name); same != sameMeaning.end()) {
      add(same->second, value);
    } else if (name == "q") {
      add("partition", value.substr(0, value.find('@')));
    } else if (name == "o" || name == "e") {
      (name == "o" ? output_ : error_) = from_;
    } else if (name == "j") {
      if (value != "oe" && value != "eo" && value != "n") refuse();
      join_ = value;
    } else if (name == "V") {
      exportAll_ = true;
    } else if (name == "v") {
      variables_.push_back(value);
    } else if (name == "l") {
      for (const std::string& resource : splitQuoted(value, ",")) addResource(resource);
    } else if (name == "W") {
      addAttributes();
    } else if (name == "I") {
      throw Refusal("interactive jobs are not available here; use srun", 2, origin);
    } else {
      warnings_.push_back(noEffect(from_, "-" + name));
    }
  }

  /// A path may start with a host, and a folder gets the usual name.
  void addFile(std::string name, const Option& given, const std::string& usual) {
    from_ = given;
    std::string_view path = given.value;
    if (path.find(':') < path.find('/')) takePart(path, ":");
    std::string pattern = boost::replace_all_copy(std::string(path), "%", "%%");
    boost::replace_all(pattern, "^array_index^", "%a");
    add(std::move(name), pattern.empty() || pattern.ends_with('/') ? pattern + usual : pattern);
  }

  [[nodiscard]] int count(std::string_view text) const {
    const auto number = parseCount(text, maxHosts);
    if (!number) refuse();
    return *number;
  }

  void addResource(std::string_view value) {
    const std::string key = lower(trimmed(takePart(value, "=")));
    if (key == "walltime") {
      // A lone number is seconds, where Slurm's is minutes.
      add("time", (value.find(':') == std::string_view::npos ? "0:" : "") + std::string(value));
    } else if (key == "select" || key == "nodes") {
      addChunks(value);
    } else if (key == "mem" || key == "pmem") {
      const bool bytes = value.find_first_not_of("0123456789") == std::string_view::npos;
      add(key == "mem" ? "mem" : "mem-per-cpu", std::string(value) + (bytes ? "b" : ""));
    } else if (key == "ngpus" || key == "gpus") {
      add("gpus-per-node", std::string(value));
    } else if (key == "ncpus" || key == "procs") {
      add(key == "ncpus" ? "cpus-per-task" : "ntasks", std::string(value));
    } else {
      warnings_.push_back(noEffect(from_, "-l " + key));
    }
  }

  /// `2:ncpus=8:mpiprocs=4`, or Torque's `2:ppn=8`. Each chunk gets a node.
  void addChunks(std::string_view chunks) {
    if (chunks.find('+') != std::string_view::npos) {
      throw Refusal("the nodes of a job are all alike here, so chunks cannot be joined by +", 2,
                    from_.origin);
    }
    int nodes = 1;
    int cpus = 0;
    int processes = 1;
    for (const std::string& part : split(chunks, ":")) {
      std::string_view value = part;
      const std::string key = lower(takePart(value, "="));
      if (parseCount(part)) {
        nodes = count(part);
      } else if (key == "ncpus") {
        cpus = count(value);
      } else if (key == "mpiprocs" || key == "ppn") {
        processes = std::max(count(value), 1);
      } else if (key == "select" || key == "nodes") {
        refuse();
      } else {
        addResource(part);
      }
    }
    add("nodes", std::to_string(nodes));
    add("ntasks-per-node", std::to_string(processes));
    if (cpus >= processes) add("cpus-per-task", std::to_string(cpus / processes));
  }

  void addAttributes() {
    Words dependencies;
    for (const std::string& attribute : splitQuoted(from_.value, ",")) {
      std::string_view value = attribute;
      const bool named = value.find('=') != std::string_view::npos;
      const std::string key = named ? lower(takePart(value, "=")) : "depend";
      if (key == "depend") {
        dependencies.push_back(slurmDependency(value));
      } else if (key == "block") {
        if (equalNoCase(value, "true")) add("wait");
      } else {
        warnings_.push_back(noEffect(from_, "-W " + key));
      }
    }
    if (!dependencies.empty()) add("dependency", joined(dependencies, ","));
  }

  /// From `afterok:7.server:8[].server:9[2]`.
  static std::string slurmDependency(std::string_view text) {
    std::string dependency(takePart(text, ":"));
    if (dependency.ends_with("array")) dependency.resize(dependency.size() - 5);
    for (const std::string& id : split(text, ":")) {
      dependency += fmt::format(":{}", fmt::join(split(id.substr(0, id.find('.')), "[]"), "_"));
    }
    return dependency;
  }

  Words& warnings_;
  Options result_;
  Option from_;
  Option output_;
  Option error_;
  std::string join_ = "n";
  Words variables_;
  bool exportAll_ = false;
  bool isArray_ = false;
};

}  // namespace

Dialect pbsDialect() {
  return {"#PBS", std::string(pbsOptions), OptionStyle::oneDash,
          [](const Options& options, Words& warnings) {
            return PbsTranslator(warnings).translate(options);
          }};
}

}  // namespace batchite::hpc
