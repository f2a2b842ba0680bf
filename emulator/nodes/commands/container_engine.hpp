#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "emulator/nodes/commands/errands.hpp"
#include "emulator/nodes/commands/run_site.hpp"

namespace batchite::emulator {

/// An engine that answers, and what it says that it is.
struct ContainerEngine {
  std::string program;
  bool isPodman = false;
  bool isRootless = false;

  /// The command that removes a container, even one that is running.
  [[nodiscard]] CommandWords removal(const std::string& container) const;
};

/// An image that the engine has.
struct ContainerImage {
  ContainerEngine engine;
  std::string javaOptions;  ///< Its own `JAVA_TOOL_OPTIONS`.
};

/// Gets images from the container engine, which it looks for when first needed. Each function calls
/// `then`, at once or later through `resume`, or else throws `LaunchError`. A `site` must live as
/// long as its `resume`.
class ContainerImages {
 public:
  explicit ContainerImages(Errands& errands) : errands_(errands) {}

  /// Pulls the run's image if it is missing.
  void fetch(const RunSite& site, const Resume& resume,
             const std::function<void(const ContainerImage&)>& then);
  /// Pulls the pool's images. Without an engine it succeeds, and the tasks fail later.
  void prefetch(const RunSite& site, const Resume& resume, const std::function<void()>& then);
  /// Fills `site.system()` if that stands for an image, which is never pulled.
  void exportSystem(const RunSite& site, const Resume& resume, const std::function<void()>& then);

 private:
  /// Gets what each program said, if none of them answered.
  using OnSought = std::function<void(const std::string& refusals)>;

  void seekEngine(const RunSite& site, const Resume& resume, const OnSought& then,
                  std::size_t candidate = 0, const std::string& refusals = {});
  void pull(const RunSite& site, const std::string& image, const Resume& resume,
            const Errands::Then& then);
  void pullPoolImages(const RunSite& site, std::size_t first, const Resume& resume,
                      const std::function<void()>& then);

  Errands& errands_;
  std::optional<ContainerEngine> engine_;
  std::set<std::string> exported_;
};

/// A name that no other container has.
std::string newContainerName();

/// Of this process's environment, what tells `docker` and `podman` which engine to use and how.
NameValues containerEngineVariables();
/// The environment for a call of the engine.
Environment engineEnvironment(const RunSite& site);

}  // namespace batchite::emulator
