#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

namespace batchite::scheduler {

/// Consecutive items of a series. `end` is not among them.
struct ItemNumbers {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// A history that changes only at its ends. Each item keeps its number, and is stored by itself
/// under that, so a commit costs what has changed however long the history is.
template <class Item, class Items = std::vector<Item>>
class Series {
 public:
  [[nodiscard]] const Items& items() const { return items_; }
  [[nodiscard]] ItemNumbers numbers() const { return {first_, first_ + std::ssize(items_)}; }

  void add(const Item& item) { items_.push_back(item); }
  Item& newest() { return items_.back(); }
  void dropOldest(std::int64_t count) {
    items_.erase(items_.begin(), items_.begin() + count);
    first_ += count;
  }
  /// The new items are numbered on from the old ones, so no number is used twice.
  void replace(Items items) {
    first_ = numbers().end;
    items_ = std::move(items);
  }

  /// Saves or loads one item. A dropped item saves nothing, which erases its row. Items must be
  /// loaded in order.
  void itemMembers(auto& archive, std::int64_t number) {
    std::optional<Item> item;
    if (number >= first_ && number < numbers().end) item = *(items_.begin() + (number - first_));
    archive("item", item);
    if (!archive.loading()) return;
    if (items_.empty()) first_ = number;
    if (number != numbers().end) throw std::runtime_error("the one before it is missing");
    add(item.value());
  }

  /// Format 1 has the whole series in one member.
  void loadWhole(auto& archive, std::string_view name) {
    if (archive.loading()) archive(name, items_);
  }

 private:
  Items items_;
  std::int64_t first_ = 0;
};

}  // namespace batchite::scheduler
