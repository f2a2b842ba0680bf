#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "api/management/long_operations.hpp"
#include "api/management/resource_groups.hpp"

namespace batchite::api::management {

/// All that only the management plane knows.
struct State {
  ById<ResourceGroup> groups;
  Records records;
  LongOperations operations;

  // The changes that have not been saved yet:
  std::set<std::string, LessNoCase> unsavedGroups;
  std::uint64_t lastSavedOperation = 0;

  [[nodiscard]] bool hasUnsaved() const {
    return !unsavedGroups.empty() || !records.unsaved.empty();
  }
};

}  // namespace batchite::api::management
