#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

namespace batchite {

/// An ordered set for millions of small items. `std::set` adds 40 bytes to each; this keeps them
/// side by side in blocks, and only the blocks in a tree. Any change invalidates its iterators.
///
/// `Less` must compare two items, and also an item with a lookup key, in either order.
template <class Item, class Less>
class BlockSet {
  /// Never empty. Its items change only in ways that keep the blocks in order.
  struct Block {
    mutable std::vector<Item> items;
  };
  struct ByFirstItem {
    using is_transparent = void;

    static const Item& keyOf(const Block& block) { return block.items.front(); }
    static const auto& keyOf(const auto& key) { return key; }
    bool operator()(const auto& left, const auto& right) const {
      return Less()(keyOf(left), keyOf(right));
    }
  };
  using Blocks = std::set<Block, ByFirstItem>;
  using BlockIterator = Blocks::const_iterator;

 public:
  class Iterator {
   public:
    using iterator_category = std::bidirectional_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;

    const Item& operator*() const { return block_->items[index_]; }
    const Item* operator->() const { return &**this; }
    Iterator& operator++() { return *this = at(block_, index_ + 1); }
    Iterator operator++(int) { return std::exchange(*this, at(block_, index_ + 1)); }
    Iterator& operator--() {
      if (index_ == 0) index_ = (--block_)->items.size();
      --index_;
      return *this;
    }
    Iterator operator--(int) { return std::exchange(*this, --Iterator(*this)); }
    bool operator==(const Iterator&) const = default;

   private:
    friend class BlockSet;

    Iterator(BlockIterator block, std::size_t index) : block_(block), index_(index) {}
    /// The end of a block is the start of the next.
    static Iterator at(BlockIterator block, std::size_t index) {
      return index < block->items.size() ? Iterator(block, index) : Iterator(std::next(block), 0);
    }

    BlockIterator block_;
    std::size_t index_ = 0;
  };

  [[nodiscard]] Iterator begin() const { return {blocks_.begin(), 0}; }
  [[nodiscard]] Iterator end() const { return {blocks_.end(), 0}; }
  [[nodiscard]] bool empty() const { return blocks_.empty(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  bool operator==(const BlockSet& other) const { return std::ranges::equal(*this, other); }

  /// The first item that is not before `key`.
  [[nodiscard]] Iterator from(const auto& key) const {
    if (empty()) return end();
    const auto [block, index] = placeOf(key);
    return Iterator::at(block, index);
  }

  [[nodiscard]] Iterator find(const auto& key) const {
    const Iterator found = from(key);
    return found != end() && !Less()(key, *found) ? found : end();
  }

  /// The set must hold no equal item.
  const Item& insert(Item item) {
    if (empty()) return beginBlock(std::move(item));
    auto [block, index] = placeOf(item);
    if (block->items.size() == blockSize) {
      // Start a new block rather than split, so that items added in order fill their blocks.
      if (index == blockSize && std::next(block) == blocks_.end()) {
        return beginBlock(std::move(item));
      }
      const auto upper = split(block);
      if (index > blockSize / 2) {
        block = upper;
        index -= blockSize / 2;
      }
    }
    std::vector<Item>& items = block->items;
    // Grow in small steps: the vector's own doubling would leave a quarter of the memory unused.
    if (items.size() == items.capacity()) {
      items.reserve(std::min(blockSize, items.size() + (blockSize / 8)));
    }
    ++size_;
    return *items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), std::move(item));
  }

  void emplace(const auto&... members) { insert(Item{members...}); }

  void erase(Iterator item) {
    --size_;
    std::vector<Item>& items = item.block_->items;
    if (items.size() == 1) {
      blocks_.erase(item.block_);
      return;
    }
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(item.index_));
    if (items.size() < items.capacity() / 8) items.shrink_to_fit();
  }

  void erase(const auto& key) {
    if (const Iterator found = find(key); found != end()) erase(found);
  }

 private:
  /// Under 1 KiB where it can be, since glibc merges its small free chunks before a larger one.
  static constexpr std::size_t blockSize = std::max<std::size_t>(16, 960 / sizeof(Item));

  /// Where `key` is or would go, in a set that is not empty.
  std::pair<BlockIterator, std::size_t> placeOf(const auto& key) const {
    const Less less;
    // Most keys fall in the last block or the first, so those are tried before the tree.
    auto block = std::prev(blocks_.end());
    if (less(block->items.back(), key)) return {block, block->items.size()};
    if (less(key, block->items.front())) {
      block = blocks_.begin();
      if (less(block->items.back(), key)) block = std::prev(blocks_.upper_bound(key));
    }
    const std::vector<Item>& items = block->items;
    return {block, std::lower_bound(items.begin(), items.end(), key, less) - items.begin()};
  }

  /// Adds a block after all the others, with only this item.
  const Item& beginBlock(Item item) {
    Block block;
    block.items.push_back(std::move(item));
    ++size_;
    return blocks_.insert(blocks_.end(), std::move(block))->items.front();
  }

  /// Moves the upper half of a full block to a new one, and returns that.
  BlockIterator split(BlockIterator block) {
    std::vector<Item>& items = block->items;
    const auto middle = items.begin() + (blockSize / 2);
    Block upper{
        std::vector<Item>(std::make_move_iterator(middle), std::make_move_iterator(items.end()))};
    items.erase(middle, items.end());
    items.shrink_to_fit();
    return blocks_.insert(std::next(block), std::move(upper));
  }

  Blocks blocks_;
  std::size_t size_ = 0;
};

}  // namespace batchite
