#pragma once

#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/compact/block_set.hpp"

namespace batchite::scheduler {

/// Ordered items, with one line (a queue) for each kind. If all items of a kind are equally
/// suitable, a search need only try the first of each line. For example, when one job's task does
/// not fit, placement skips every other job with the same `Demand`.
template <class Kind, class Item, class Order = std::less<>>
class Lines {
 public:
  using Line = BlockSet<Item, Order>;

  /// The item must not be in that line yet.
  void insert(const Kind& kind, const Item& item) {
    Line& line = lines_[kind];
    const Item& entry = line.insert(item);
    if (line.size() == 1) {
      heads_.insert(item);
    } else if (&entry == &*line.begin()) {
      replaceHead(*std::next(line.begin()), item);
    }
  }

  /// The item must be there, and must not have changed its place in the order.
  void erase(const Kind& kind, const Item& item) {
    const auto found = lines_.find(kind);
    Line& line = found->second;
    const auto entry = line.find(item);
    if (line.size() == 1) {
      heads_.erase(heads_.find(item));
      lines_.erase(found);
      return;
    }
    if (entry == line.begin()) replaceHead(item, *std::next(entry));
    line.erase(entry);
  }

  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] const std::map<Kind, Line>& byKind() const { return lines_; }
  /// The first item of each line, in order. An item that heads two lines appears twice.
  [[nodiscard]] const std::multiset<Item, Order>& heads() const { return heads_; }

 private:
  void replaceHead(const Item& old, const Item& item) {
    auto head = heads_.extract(old);
    head.value() = item;
    heads_.insert(std::move(head));
  }

  std::map<Kind, Line> lines_;
  std::multiset<Item, Order> heads_;
};

}  // namespace batchite::scheduler
