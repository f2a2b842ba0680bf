#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/compact/block_set.hpp"
#include "base/compact/short_text.hpp"
#include "base/time.hpp"
#include "scheduler/effects.hpp"

// The files of simulated nodes. Each task leaves a directory, so there may be millions.

namespace batchite::emulator {

class MemoryFolder;

/// A whole task directory, packed into one entry. It is unpacked permanently only when it changes.
struct PackedTask {
  std::shared_ptr<const scheduler::SimulatedOutput> output;
  scheduler::OperatingSystem os = scheduler::OperatingSystem::gnuLinux;

  bool operator==(const PackedTask&) const = default;
};

struct MemoryFile {
  std::shared_ptr<const scheduler::SimulatedOutput> owner;
  std::string_view bytes;
};

/// Its copies share its content.
struct MemoryEntry {
  using Content = std::variant<PackedTask, MemoryFile, MemoryFolder>;

  MemoryEntry(Content held, Time made);

  // Each is null if the entry is something else.
  [[nodiscard]] const MemoryFile* file() const;
  [[nodiscard]] MemoryFolder* folder() const;

  std::shared_ptr<Content> content;
  Time time;
};

/// A change to it moves its entries, but not their content.
class MemoryFolder {
 public:
  struct Child {
    ShortText name;
    mutable MemoryEntry entry;
  };
  struct NameOrder {
    static std::string_view nameOf(std::string_view name) { return name; }
    static std::string_view nameOf(const Child& child) { return child.name; }
    bool operator()(const auto& left, const auto& right) const {
      return nameOf(left) < nameOf(right);
    }
  };

  [[nodiscard]] const BlockSet<Child, NameOrder>& children() const { return children_; }

  MemoryEntry* find(std::string_view name) {
    const auto found = children_.find(name);
    return found != children_.end() ? &found->entry : nullptr;
  }

  /// In place of any that has the name.
  MemoryEntry& put(std::string_view name, MemoryEntry entry) {
    if (MemoryEntry* old = find(name)) return *old = std::move(entry);
    return children_.insert({name, std::move(entry)}).entry;
  }

  void erase(std::string_view name) { children_.erase(name); }

 private:
  BlockSet<Child, NameOrder> children_;
};

inline MemoryEntry::MemoryEntry(Content held, Time made)
    : content(std::make_shared<Content>(std::move(held))), time(made) {}

inline const MemoryFile* MemoryEntry::file() const {
  return std::get_if<MemoryFile>(content.get());
}

inline MemoryFolder* MemoryEntry::folder() const {
  return std::get_if<MemoryFolder>(content.get());
}

/// Lets the tasks that followed one rule share their directory's content.
class PackedTasks {
 public:
  MemoryEntry entryFor(const PackedTask& task, Time time) {
    const auto found = std::ranges::find_if(recent_, [&](const MemoryEntry& known) {
      return std::get<PackedTask>(*known.content) == task;
    });
    if (found != recent_.end()) {
      found->time = time;
      return *found;
    }
    if (recent_.size() == mostRecent) recent_.erase(recent_.begin());
    return recent_.emplace_back(task, time);
  }

 private:
  static constexpr std::size_t mostRecent = 32;

  std::vector<MemoryEntry> recent_;
};

}  // namespace batchite::emulator
