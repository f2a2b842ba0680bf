#include "emulator/nodes/commands/container_engine.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crypto.hpp"
#include "base/printable.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

// In these scripts $0 is the engine, and $1 an image.

/// Some clients print their own `info`, and succeed, with no daemon.
constexpr const char* describeEngine =
    R"("$0" ps --quiet >/dev/null && exec "$0" info --format '{{json .}}')";
constexpr const char* describeImage = R"(
variables='{{range .Config.Env}}{{println .}}{{end}}'
"$0" image inspect --format "$variables" "$1" 2>/dev/null && exit
"$0" pull --quiet "$1" >/dev/null && exec "$0" image inspect --format "$variables" "$1")";
/// $2 names a container, and $3 the folder. A node brings its own devices.
constexpr const char* exportImage = R"(
set -e
"$0" image inspect "$1" >/dev/null
"$0" create --pull never --network none --entrypoint /none --name "$2" "$1" >/dev/null
PATH=$PATH:/usr/bin:/bin
[ ! -e "$3" ] || { chmod -R u+rwX "$3"; rm -rf "$3"; }
mkdir -m 755 "$3"
"$0" export "$2" | tar -xpf - -C "$3" --numeric-owner --anchored --exclude 'dev/*')";

Launch scriptPlan(const RunSite& site, const char* script, const CommandWords& arguments) {
  Launch plan{.program = "/bin/sh",
              .arguments = {"/bin/sh", "-c", script},
              .variables = engineEnvironment(site)};
  plan.arguments.insert(plan.arguments.end(), arguments.begin(), arguments.end());
  return plan;
}

void checkImageName(const std::string& image) {
  if (isSpeltWith(image, "._-/:@[]") && !image.starts_with('-')) return;
  throw LaunchError(fmt::format("{} is not the name of an image.", printable(image)),
                    scheduler::LaunchFault::invalidImage);
}

/// `info` is JSON, in docker's form or podman's.
ContainerEngine engineOf(const std::string& program, std::string_view info) {
  const auto valueOf = [&](std::string_view member) {
    const std::size_t at = info.find(fmt::format(R"("{}":)", member));
    std::string_view rest = at == std::string_view::npos ? "" : info.substr(at + member.size() + 3);
    rest.remove_prefix(std::min(rest.find_first_not_of(" \""), rest.size()));
    return std::string(takePart(rest, "\",\n}"));
  };
  if (!valueOf("buildahVersion").empty()) return {program, true, valueOf("rootless") == "true"};
  // Podman's service does not tell docker's client that it is rootless, but its storage does.
  struct stat storage{};
  const bool isUsers =
      ::stat(valueOf("DockerRootDir").c_str(), &storage) == 0 && storage.st_uid != 0;
  return {program, false, isUsers || info.find("name=rootless") != std::string_view::npos};
}

std::string javaOptionsIn(std::string_view variables) {
  while (!variables.empty()) {
    std::string_view line = takePart(variables, "\n");
    if (takePart(line, "=") == "JAVA_TOOL_OPTIONS") return std::string(line);
  }
  return {};
}

}  // namespace

CommandWords ContainerEngine::removal(const std::string& container) const {
  CommandWords words{program, "rm", "--force", "--volumes", container};
  // Podman would first ask the container to stop, and wait ten seconds.
  if (isPodman) words.insert(words.end() - 1, {"--time", "0"});
  return words;
}

void ContainerImages::fetch(const RunSite& site, const Resume& resume,
                            const std::function<void(const ContainerImage&)>& then) {
  seekEngine(site, resume, [this, site, resume, then](const std::string& refusals) {
    if (!engine_) {
      throw LaunchError(fmt::format("No container engine answers. Set the option containers to "
                                    "host to run the command without its image.{}",
                                    refusals),
                        scheduler::LaunchFault::invalidContainer);
    }
    pull(site, site.run.container->image, resume,
         [engine = *engine_, then](const Errands::Outcome& described) {
           then({engine, javaOptionsIn(described.printed)});
         });
  });
}

void ContainerImages::prefetch(const RunSite& site, const Resume& resume,
                               const std::function<void()>& then) {
  if (site.run.containerImages.empty() || site.settings.containersOnHost) return then();
  seekEngine(site, resume, [this, site, resume, then](const std::string& refusals) {
    if (engine_) return pullPoolImages(site, 0, resume, then);
    if (site.settings.onNotice) {
      site.settings.onNotice(
          {notices::imagesNotFetched, "",
           "A pool's containerImageNames were not fetched, because no container engine answers." +
               refusals});
    }
    then();
  });
}

void ContainerImages::exportSystem(const RunSite& site, const Resume& resume,
                                   const std::function<void()>& then) {
  const std::string image = site.systemImage();
  // Check that the folder still exists: a cleaner of temporary files may have deleted it.
  if (image.empty() || (exported_.contains(image) && std::filesystem::exists(site.system())))
    return then();
  exported_.erase(image);
  checkImageName(image);
  const auto failure = [image, agent = site.run.nodeAgent](const std::string& cause) {
    return LaunchError(
        fmt::format("The option systems gives {} the image {}, which is never pulled. {}", agent,
                    image, cause),
        scheduler::LaunchFault::emulatorFailed);
  };
  const auto onExported = [this, image, failure, then](const Errands::Outcome& outcome) {
    if (!outcome.succeeded) throw failure("It cannot be exported: " + outcome.printed);
    exported_.insert(image);
    then();
  };
  seekEngine(site, resume, [=, this](const std::string& refusals) {
    if (!engine_) throw failure("No container engine answers." + refusals);
    const std::string name = newContainerName();
    Launch plan = scriptPlan(site, exportImage, {engine_->program, image, name, site.system()});
    plan.cleanUp = engine_->removal(name);
    errands_.run("export " + image, site.engineFolder(), std::move(plan), resume, onExported);
  });
}

void ContainerImages::seekEngine(const RunSite& site, const Resume& resume, const OnSought& then,
                                 std::size_t candidate, const std::string& refusals) {
  const std::string& chosen = site.settings.containerEngine;
  const auto names = chosen.empty() ? CommandWords{"docker", "podman"} : CommandWords{chosen};
  if (engine_ || candidate == names.size()) return then(refusals);
  const std::string program = site.findTool(names[candidate]);
  if (program.empty()) {
    return seekEngine(site, resume, then, candidate + 1,
                      fmt::format("{} {} is not installed.", refusals, names[candidate]));
  }
  Launch plan = scriptPlan(site, describeEngine, {program});
  // Rootless podman leaves a process to hold the namespaces that all its containers share.
  plan.keepLeftovers = true;
  errands_.run("describe " + program, site.engineFolder(), std::move(plan), resume,
               [=, this](const Errands::Outcome& info) {
                 if (info.succeeded) {
                   engine_ = engineOf(program, info.printed);
                   return then("");
                 }
                 seekEngine(site, resume, then, candidate + 1,
                            fmt::format("{} {} says: {}", refusals, program, info.printed));
               });
}

void ContainerImages::pullPoolImages(const RunSite& site, std::size_t first, const Resume& resume,
                                     const std::function<void()>& then) {
  if (first == site.run.containerImages.size()) return then();
  pull(site, site.run.containerImages[first], resume,
       [=, this](const Errands::Outcome&) { pullPoolImages(site, first + 1, resume, then); });
}

void ContainerImages::pull(const RunSite& site, const std::string& image, const Resume& resume,
                           const Errands::Then& then) {
  checkImageName(image);
  errands_.run("pull " + image, site.engineFolder(),
               scriptPlan(site, describeImage, {engine_.value().program, image}), resume,
               [image, then](const Errands::Outcome& outcome) {
                 if (outcome.succeeded) return then(outcome);
                 throw LaunchError(
                     fmt::format("The image {} cannot be pulled: {}", image, outcome.printed),
                     scheduler::LaunchFault::invalidImage);
               });
}

std::string newContainerName() {
  return "batchite-" + encodeHex(randomBytes(8));
}

Environment engineEnvironment(const RunSite& site) {
  Environment variables;
  for (const auto& [name, value] : site.settings.engineVariables) variables[name] = value;
  return variables;
}

NameValues containerEngineVariables() {
  static constexpr std::array prefixes{
      "PATH=",          "HOME=",       "USER=",        "TMPDIR=",   "XDG_",
      "DOCKER_",        "CONTAINER",   "PODMAN_",      "REGISTRY_", "DBUS_",
      "SSH_AUTH_SOCK=", "HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY="};
  NameValues variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    if (std::ranges::any_of(prefixes,
                            [&](const char* prefix) { return startsWithNoCase(value, prefix); })) {
      const std::string_view name = takePart(value, "=");
      variables.push_back({std::string(name), std::string(value)});
    }
  }
  return variables;
}

}  // namespace batchite::emulator
