#pragma once

#include <map>
#include <string>

#include "emulator/nodes/commands/container_options.hpp"
#include "emulator/nodes/commands/run_site.hpp"

namespace batchite::emulator {

/// What the engine, which sees only this machine, must mount for a container to see parts of its
/// node. Its functions throw `LaunchError` or `std::system_error`.
class ContainerBinds {
 public:
  struct Bind {
    std::string source;  ///< On this machine.
    bool readOnly = false;
  };
  using ByPath = std::map<std::string, Bind>;

  explicit ContainerBinds(const RunSite& site);

  /// Shows the source with all that the node has mounted in it, in place of what was at the target.
  void add(const ContainerVolume& volume);
  /// Where this machine has what is at that path on the node, or would have it.
  [[nodiscard]] Bind locate(const std::string& path) const;

  /// By their paths in the container.
  [[nodiscard]] const ByPath& all() const { return binds_; }
  [[nodiscard]] bool shows(const std::string& path) const;

 private:
  /// The path without links, which lead where they do on the node.
  [[nodiscard]] std::string resolve(const std::string& path) const;
  [[nodiscard]] Bind locateResolved(const std::string& path) const;
  [[nodiscard]] std::string ownCopyOf(const std::string& path) const;
  void checkReach(const std::string& path) const;

  const RunSite& site_;
  ByPath places_;  ///< The node's root, its mounts and the like, by their paths on the node.
  ByPath binds_;
};

}  // namespace batchite::emulator
