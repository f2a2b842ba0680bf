#include "emulator/nodes/commands/environment.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {
namespace {

/// Linux's limit on one `NAME=value`.
constexpr std::size_t maxVariableBytes = 131'071;
constexpr std::size_t maxExpandedBytes = 2'097'152;
constexpr int maxReferenceDepth = 100;

struct VariableReference {
  std::string_view name;  ///< Empty if the `$` starts no reference.
  std::size_t length = 1;
};

/// Reads the `$NAME` or `${NAME}` at the front of `text`.
VariableReference readReference(std::string_view text) {
  if (text.starts_with("${")) {
    const std::size_t end = text.find_first_of("$}", 2);
    if (end == std::string_view::npos || text[end] != '}') return {};
    return {text.substr(2, end - 2), end + 1};
  }
  const auto isNameLetter = [](char letter) {
    return (lower(letter) >= 'a' && lower(letter) <= 'z') || (letter >= '0' && letter <= '9') ||
           letter == '_';
  };
  const std::string_view name(text.begin() + 1,
                              std::find_if_not(text.begin() + 1, text.end(), isNameLetter));
  return {name, name.size() + 1};
}

/// Replaces each reference for whose name `lookUp` returns a value. Stops once past `limit`.
std::string replaceReferences(std::string_view text, std::size_t limit, auto lookUp) {
  std::string expanded;
  while (!text.empty() && expanded.size() <= limit) {
    const VariableReference reference =
        text.front() == '$' ? readReference(text) : VariableReference{.length = text.find('$')};
    const std::string_view written = text.substr(0, reference.length);
    const std::string* known = reference.name.empty() ? nullptr : lookUp(reference.name);
    expanded += known != nullptr ? *known : written;
    text.remove_prefix(written.size());
  }
  return expanded;
}

const std::string* findVariable(const Environment& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found != variables.end() ? &found->second : nullptr;
}

/// Expands the user's variables. A reference gives the name's last setting, wherever that is in the
/// list. Within a setting of the same name, it gives the previous setting.
class Expansion {
 public:
  Expansion(const Environment& base, const NameValues& variables) : base_(base) {
    settings_.reserve(variables.size());
    for (const NameValue& variable : variables) {
      Setting*& last = last_[variable.name];
      last = &settings_.emplace_back(Setting{.variable = &variable, .earlier = last});
    }
  }

  Environment expandAll() {
    Environment expanded;
    for (Setting& setting : settings_) {
      const std::string& name = setting.variable->name;
      if (last_.at(name) == &setting) expanded[name] = expand(setting, 0);
    }
    return expanded;
  }

 private:
  struct Setting {
    const NameValue* variable;
    Setting* earlier;
    bool started = false;
    std::optional<std::string> value;
  };

  // NOLINTBEGIN(misc-no-recursion): bounded by maxReferenceDepth.
  const std::string& expand(Setting& setting, int depth) {
    if (setting.value) return *setting.value;
    const std::string& name = setting.variable->name;
    if (std::exchange(setting.started, true)) refuse(name, "refers to itself through others");
    if (depth > maxReferenceDepth) refuse(name, "lies more than 100 references deep");

    const std::size_t room = maxVariableBytes - std::min(name.size() + 1, maxVariableBytes);
    std::string value =
        replaceReferences(setting.variable->value, room,
                          [&](std::string_view other) { return lookUp(other, setting, depth); });
    if (value.size() > room) refuse(name, "is over 128 KiB");
    totalBytes_ += value.size();
    if (totalBytes_ > maxExpandedBytes) refuse(name, "takes the environment over 2 MiB");
    return setting.value.emplace(std::move(value));
  }

  const std::string* lookUp(std::string_view name, const Setting& from, int depth) {
    if (const auto last = last_.find(name); last != last_.end()) {
      Setting* setting = name == from.variable->name ? from.earlier : last->second;
      if (setting != nullptr) return &expand(*setting, depth + 1);
    }
    return findVariable(base_, name);
  }
  // NOLINTEND(misc-no-recursion)

  [[noreturn]] static void refuse(const std::string& name, std::string_view fault) {
    throw LaunchError(fmt::format("The environment variable {} {}.", name, fault));
  }

  const Environment& base_;
  std::vector<Setting> settings_;
  std::map<std::string_view, Setting*> last_;
  std::size_t totalBytes_ = 0;
};

/// Azure's guides spell these names in upper case, in lower case, and as the package is named.
void addPackagePath(Environment& variables, std::string name, const std::string& path,
                    scheduler::OperatingSystem os) {
  if (os == scheduler::OperatingSystem::gnuLinux) {
    std::ranges::replace_if(name, [](char letter) { return !isSpeltWith({&letter, 1}); }, '_');
  }
  std::string capitals = name;
  for (char& letter : capitals) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  for (const std::string& spelling : {name, lower(name), capitals}) {
    variables["AZ_BATCH_APP_PACKAGE_" + spelling] = path;
  }
}

void addPaths(Environment& variables, const scheduler::StartProcess& run, const std::string& root) {
  const std::string task = root + '/' + run.directory.path;
  variables["HOME"] = task + "/wd";
  variables["AZ_BATCH_NODE_ROOT_DIR"] = root;
  variables["AZ_BATCH_NODE_SHARED_DIR"] = root + "/shared";
  variables["AZ_BATCH_NODE_STARTUP_DIR"] = root + "/startup";
  variables["AZ_BATCH_NODE_STARTUP_WORKING_DIR"] = root + "/startup/wd";
  variables["AZ_BATCH_NODE_MOUNTS_DIR"] = root + "/fsmounts";
  variables["AZ_BATCH_TASK_DIR"] = task;
  variables["AZ_BATCH_TASK_WORKING_DIR"] = task + "/wd";
  if (run.ensemble) variables["AZ_BATCH_TASK_SHARED_DIR"] = task;
  if (run.os == scheduler::OperatingSystem::gnuLinux) {
    variables["AZ_BATCH_CERTIFICATES_DIR"] = task + "/certs";
  }
  if (!run.preparationPath.empty() && run.kind != scheduler::RunKind::preparation) {
    variables["AZ_BATCH_JOB_PREP_DIR"] = root + '/' + run.preparationPath;
    variables["AZ_BATCH_JOB_PREP_WORKING_DIR"] = root + '/' + run.preparationPath + "/wd";
  }
  for (const scheduler::Package& package : run.packages) {
    const std::string path = root + '/' + package.folder;
    addPackagePath(variables, package.application + '#' + package.version, path, run.os);
    if (package.asDefault) addPackagePath(variables, package.application, path, run.os);
  }
}

/// The user's own folders come first, so that tasks find the same virtual environment.
void completePath(Environment& variables, const RunSite& site) {
  std::string& path = variables["PATH"];
  if (!site.system().empty()) path.clear();
  const auto add = [&](std::string_view folder) {
    path.append(path.empty() ? "" : ":").append(folder);
  };
  for (const char* folder :
       {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
    if (fmt::format(":{}:", path).find(fmt::format(":{}:", folder)) == std::string::npos)
      add(folder);
  }
  add(variables.at("AZ_BATCH_NODE_SHARED_DIR"));
  add(variables.at("AZ_BATCH_TASK_WORKING_DIR"));
  if (site.kind == scheduler::NodeKind::machine && site.run.user.admin)
    path = fmt::format("{}:{}", nodeTools, path);
}

void checkVariable(const std::string& name, const std::string& value) {
  if (name.empty()) throw LaunchError("An environment variable has no name.");
  if (name.find('\0') != std::string::npos || value.find('\0') != std::string::npos) {
    throw LaunchError(fmt::format("The environment variable {} holds a NUL character.",
                                  name.substr(0, name.find('\0'))));
  }
  if (name.find('=') != std::string::npos) {
    throw LaunchError(fmt::format("The environment variable {} has '=' in its name.", name));
  }
}

}  // namespace

Environment taskEnvironment(const RunSite& site, const std::string& root) {
  const ProcessHostSettings& settings = site.settings;
  const scheduler::StartProcess& run = site.run;
  Environment given;
  for (const auto& [name, value] : settings.inheritedVariables) given[name] = value;
  given["AZ_BATCH_ACCOUNT_NAME"] = settings.accountName;
  given["AZ_BATCH_ACCOUNT_URL"] = settings.accountUrl;
  addPaths(given, run, root);
  completePath(given, site);
  for (const auto& [name, value] : run.serviceVariables) given[name] = value;

  Environment variables = Expansion(given, run.userVariables).expandAll();
  variables.merge(given);
  for (const auto& [name, value] : variables) checkVariable(name, value);
  return variables;
}

std::string expandVariables(std::string_view text, const Environment& variables) {
  std::string expanded = replaceReferences(
      text, maxVariableBytes, [&](std::string_view name) { return findVariable(variables, name); });
  if (expanded.size() > maxVariableBytes) throw LaunchError("It expands to over 128 KiB");
  return expanded;
}

}  // namespace batchite::emulator
