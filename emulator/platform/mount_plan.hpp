#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::emulator {

/// The steps by which the supervisor lays out a machine's files.
class MountPlan {
 public:
  using Kind = supervisor::Mounting;
  struct Step {
    Kind kind;
    std::string source;
    std::string target;
    std::string options;
    bool mayFail = false;
  };
  /// A mount that shows the old root's `source` at the new root's `target`.
  struct Shown {
    std::string source;
    std::string target;
    bool readOnly = false;
    bool mayFail = false;
  };

  void add(Step step) { steps_.push_back(std::move(step)); }
  void bind(const Shown& shown) { carryAcross({shown}, {}); }
  /// Copies all the sources, takes the step that changes what paths mean, and then mounts them.
  void carryAcross(const std::vector<Shown>& shown, const std::optional<Step>& change) {
    for (const Shown& one : shown)
      add({one.readOnly ? Kind::takeReadOnly : Kind::take, one.source, "", "", one.mayFail});
    if (change) add(*change);
    for (const Shown& one : shown) add({Kind::attach, "", one.target, "", one.mayFail});
  }

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

/// The lines of a user namespace's `uid_map` and `gid_map`.
struct IdMaps {
  std::string users;
  std::string groups;
};

}  // namespace batchite::emulator
