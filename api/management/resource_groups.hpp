#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/management/answers.hpp"

namespace batchite::api::management {

/// What one provider keeps in one resource group.
class Holdings {
 public:
  virtual ~Holdings() = default;

  /// Its top-level resources, each with at least `id`, `name`, `type` and `location`.
  [[nodiscard]] virtual std::vector<Description> resources(const Call& call) const = 0;
  /// Called when the group is deleted, to release all that lives outside this object. Must not
  /// refuse.
  virtual void release(const Call& call) = 0;
};

struct ResourceGroup {
  std::string id;
  std::string name;
  std::string location;
  NameValues tags;
  std::vector<std::unique_ptr<Holdings>> held;
  bool isHome = false;

  /// The provider's own `Holdings`, empty at first.
  template <class Kind>
  Kind& holdings() {
    for (const auto& candidate : held) {
      if (auto* found = dynamic_cast<Kind*>(candidate.get())) return *found;
    }
    return static_cast<Kind&>(*held.emplace_back(std::make_unique<Kind>()));
  }
};

/// The group that the first two parameters name. Throws if there is none.
ResourceGroup& groupOf(const Call& call);
/// The group that the path names, or else all those of its subscription.
std::vector<ResourceGroup*> groupsOf(const Call& call);
/// What one provider keeps in those groups.
template <class Kind>
std::vector<Description> resourcesOf(const Call& call) {
  std::vector<Description> all;
  for (ResourceGroup* group : groupsOf(call)) {
    for (Description& item : group->holdings<Kind>().resources(call))
      all.push_back(std::move(item));
  }
  return all;
}

}  // namespace batchite::api::management
