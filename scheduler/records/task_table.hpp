#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/compact/block_set.hpp"
#include "base/text.hpp"
#include "scheduler/records/task.hpp"

namespace batchite::scheduler {

/// A job's tasks. It reads like a `ById<Task>`, but holds no second copy of each id. A task never
/// moves, but adding or erasing one invalidates the iterators.
class TaskTable {
  struct IdOrder {
    static std::string_view idOf(std::string_view id) { return id; }
    static std::string_view idOf(const std::unique_ptr<Task>& task) { return task->spec.id; }
    bool operator()(const auto& left, const auto& right) const {
      return LessNoCase()(idOf(left), idOf(right));
    }
  };
  using Tasks = BlockSet<std::unique_ptr<Task>, IdOrder>;

 public:
  template <class Record>
  class Iterator {
   public:
    using value_type = std::pair<const std::string&, Record&>;
    using difference_type = std::ptrdiff_t;
    using iterator_concept = std::forward_iterator_tag;

    Iterator() = default;
    explicit Iterator(Tasks::Iterator place) : place_(place) {}

    value_type operator*() const { return {(*place_)->spec.id, **place_}; }
    auto operator->() const {
      struct Arrow {
        value_type entry;
        const value_type* operator->() const { return &entry; }
      };
      return Arrow{**this};
    }
    Iterator& operator++() {
      ++place_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(place_++); }
    bool operator==(const Iterator&) const = default;

   private:
    Tasks::Iterator place_;
  };
  using iterator = Iterator<Task>;
  using const_iterator = Iterator<const Task>;
  using mapped_type = Task;

  iterator begin() { return iterator(tasks_.begin()); }
  iterator end() { return iterator(tasks_.end()); }
  iterator find(std::string_view id) { return iterator(tasks_.find(id)); }
  Task& at(std::string_view id) { return require(id); }

  [[nodiscard]] const_iterator begin() const { return const_iterator(tasks_.begin()); }
  [[nodiscard]] const_iterator end() const { return const_iterator(tasks_.end()); }
  [[nodiscard]] const_iterator find(std::string_view id) const {
    return const_iterator(tasks_.find(id));
  }
  [[nodiscard]] const Task& at(std::string_view id) const { return require(id); }
  // NOLINTNEXTLINE(readability-identifier-naming): lists take this or a standard map.
  [[nodiscard]] const_iterator upper_bound(std::string_view id) const {
    const_iterator first(tasks_.from(id));
    return first != end() && equalNoCase(first->first, id) ? ++first : first;
  }

  [[nodiscard]] bool contains(std::string_view id) const { return tasks_.find(id) != tasks_.end(); }
  [[nodiscard]] bool empty() const { return tasks_.empty(); }
  [[nodiscard]] std::size_t size() const { return tasks_.size(); }
  /// The one that was added last. Null if that has been erased.
  [[nodiscard]] const Task* newest() const { return newest_; }

  /// The id must not be in the table yet, and must not change afterwards.
  Task& add(TaskSpec spec) {
    auto task = std::make_unique<Task>();
    task->spec = std::move(spec);
    newest_ = tasks_.insert(std::move(task)).get();
    return *newest_;
  }

  void erase(const Task& task) {
    if (newest_ == &task) newest_ = nullptr;
    tasks_.erase(tasks_.find(std::string_view(task.spec.id)));
  }

 private:
  [[nodiscard]] Task& require(std::string_view id) const {
    const auto found = tasks_.find(id);
    if (found == tasks_.end()) throw std::out_of_range("no task " + std::string(id));
    return **found;
  }

  Tasks tasks_;
  Task* newest_ = nullptr;
};

}  // namespace batchite::scheduler
