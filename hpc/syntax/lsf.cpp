#include <map>
#include <string>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/dialects.hpp"

namespace batchite::hpc {
namespace {

constexpr std::string_view lsfOptions =
    "a= app= b= B c= C= cwd= D= e= E= env= eo= Ep= f= F= g= G= gpu= H i= I Ip Is J= Jd= k= K L= "
    "Lp= m= M= n= N Ne nnodes= o= oo= P= q= Q= r R= rn s= S= sla= sp= t= T= u= U= v= w= W= We= x "
    "dry-run h,help V,version";

class LsfTranslator {
 public:
  explicit LsfTranslator(Words& warnings) : warnings_(warnings) {}

  Options translate(const Options& options) {
    for (const Option& option : options) {
      isArray_ = isArray_ || (option.name == "J" && option.value.find('[') != std::string::npos);
      isInteractive_ = isInteractive_ || option.name.starts_with('I');
    }
    // By default LSF mails a job's output. Here it goes to a file.
    if (!isInteractive_) add("output", isArray_ ? "lsf-%A_%a.out" : "lsf-%A.out");
    for (const Option& option : options) {
      from_ = option;
      translateOne();
    }
    return std::move(result_);
  }

 private:
  void add(std::string name, std::string value = {}) {
    result_.push_back({std::move(name), std::move(value), from_.origin});
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw PlainRefusal(fmt::format("{}: {}. Job not submitted.", from_.value, reason),
                       exitBadOption, from_.origin);
  }

  void translateOne() {
    static const std::map<std::string, std::string> sameMeaning{
        {"cwd", "chdir"}, {"H", "hold"},     {"I", "wait"},      {"Ip", "wait"},
        {"Is", "wait"},   {"Jd", "comment"}, {"K", "wait"},      {"nnodes", "nodes"},
        {"P", "account"}, {"r", "requeue"},  {"x", "exclusive"}, {"dry-run", "dry-run"}};
    const auto& [name, value, origin] = from_;
    if (const auto same = sameMeaning.find(name); same != sameMeaning.end()) {
      add(same->second, value);
    } else if (name == "q") {
      add("partition", joined(split(value, blanks), ","));
    } else if (name == "n") {
      add("ntasks", value.substr(0, value.find(',')));
    } else if (name == "W") {
      // Two numbers are hours and minutes, where Slurm's are minutes and seconds.
      add("time", value.find(':') == std::string::npos ? value : value + ":0");
    } else if (name == "o" || name == "oo" || name == "e" || name == "eo") {
      add(name.front() == 'o' ? "output" : "error", filePattern());
      add("open-mode", name.size() == 1 ? "append" : "truncate");
    } else if (name == "i") {
      add("input", filePattern());
    } else if (name == "env") {
      add("export", value);
    } else if (name == "J") {
      addNameAndArray();
    } else if (name == "R") {
      addRequirements();
    } else if (name == "w") {
      addDependencies();
    } else {
      warnings_.push_back(noEffect(from_, "-" + name));
    }
  }

  [[nodiscard]] std::string filePattern() const {
    std::string pattern = boost::replace_all_copy(from_.value, "%", "%%");
    boost::replace_all(pattern, "%%J", "%A");
    boost::replace_all(pattern, "%%I", isArray_ ? "%a" : "0");
    return pattern.ends_with('/') ? pattern + (isArray_ ? "%A.%a.out" : "%A.out") : pattern;
  }

  /// `name[1-100:2]%5`.
  void addNameAndArray() {
    const std::size_t bracket = from_.value.find('[');
    add("job-name", from_.value.substr(0, bracket));
    if (bracket != std::string::npos) add("array", from_.value.substr(bracket));
  }

  void addRequirements() {
    for (const std::string& section : split(from_.value, "]")) {
      std::string_view value = trimmed(section);
      const std::string key(takePart(value, "="));
      if (key == "span[ptile") {
        add("ntasks-per-node", std::string(value));
      } else if (key == "span[hosts" && value == "1") {
        add("nodes", "1");
      } else if (!key.empty()) {
        warnings_.push_back(noEffect(from_, "-R " + key.substr(0, key.find('['))));
      }
    }
  }

  /// `done(7) && ended("prepare*")`, or the same with `||`.
  void addDependencies() {
    static const std::map<std::string, std::string> kinds{
        {"done", "afterok"}, {"ended", "afterany"}, {"exit", "afternotok"}, {"started", "after"}};
    const bool anyOne = from_.value.find('|') != std::string::npos;
    Words dependencies;
    for (const std::string& condition : split(from_.value, anyOne ? "|" : "&")) {
      Words parts = splitQuoted(condition, "() \t");
      if (parts.size() == 1) parts.insert(parts.begin(), "done");
      if (parts.size() != 2 || !kinds.contains(parts[0]) ||
          parts[1].find_first_of(",:?&!") != std::string::npos) {
        refuse("Dependency condition syntax error");
      }
      const Words id = split(parts[1], "[]");
      dependencies.push_back(
          !id.empty() && parseCount(id.front())
              ? fmt::format("{}:{}", kinds.at(parts[0]), fmt::join(id, "_"))
              : fmt::format("{}:{}{}", kinds.at(parts[0]), jobNameMark, parts[1]));
    }
    add("dependency", joined(dependencies, anyOne ? "?" : ","));
  }

  Words& warnings_;
  Options result_;
  Option from_;
  bool isArray_ = false;
  bool isInteractive_ = false;
};

}  // namespace

Dialect lsfDialect() {
  return {"#BSUB", std::string(lsfOptions), OptionStyle::oneDash,
          [](const Options& options, Words& warnings) {
            return LsfTranslator(warnings).translate(options);
          }};
}

}  // namespace batchite::hpc
