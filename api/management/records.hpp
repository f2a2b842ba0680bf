#pragma once

#include <memory>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json_fwd.hpp>

#include "base/text.hpp"

namespace batchite::api::management {

/// A resource that is kept as its JSON. `api/resources/` has the kinds.
struct Record {
  std::string type;
  std::shared_ptr<const nlohmann::json> body;
};

/// The resources of providers other than Batch. A child's id begins with its parent's id.
class Records {
 public:
  using Entry = ById<Record>::value_type;

  [[nodiscard]] const ById<Record>& all() const { return byId_; }

  /// Null if there is none.
  [[nodiscard]] const Entry* find(std::string_view id) const {
    const auto found = byId_.find(id);
    return found != byId_.end() ? &*found : nullptr;
  }

  /// The records at any depth below `id`. An empty id gives all of them.
  [[nodiscard]] auto within(const std::string& id) const {
    static_assert('/' + 1 == '0');
    return std::ranges::subrange(byId_.lower_bound(id + '/'), byId_.lower_bound(id + '0'));
  }

  /// Calls `visit` with the id and the body of each of those that has this type.
  void forEach(std::string_view type, const std::string& scope, const auto& visit) const {
    for (const auto& [id, record] : within(scope)) {
      if (record.type == type) visit(id, *record.body);
    }
  }

  void put(const std::string& id, Record record) {
    byId_[id] = std::move(record);
    unsaved.insert(id);
  }

  /// Erases the record and all below it. `id` may be that of a group or a Batch account.
  void erase(const std::string& id) {
    const auto inner = within(id);
    for (const Entry& entry : inner) unsaved.insert(entry.first);
    byId_.erase(inner.begin(), inner.end());
    if (find(id) == nullptr) return;
    byId_.erase(*unsaved.insert(id).first);
  }

  std::set<std::string, LessNoCase> unsaved;  ///< The ids of changes not yet saved.

 private:
  ById<Record> byId_;
};

}  // namespace batchite::api::management
