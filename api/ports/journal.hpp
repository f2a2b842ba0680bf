#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "scheduler/records/changes.hpp"
#include "scheduler/records/diagnostic_event.hpp"

namespace batchite::api {

/// A Batch request and how it ended. Its headers, which hold the credential, are not kept.
struct LoggedRequest {
  Time time;
  std::string method;
  std::string target;
  std::string body;
  std::string_view operation;  ///< Empty if it was refused before it was routed.
  int status = 0;              ///< 0 if the connection was dropped.
  std::string note;
};

inline std::size_t bytesOf(const LoggedRequest& request) {
  return request.target.size() + request.body.size() + request.note.size();
}
inline std::size_t bytesOf(const scheduler::Change& change) {
  return change.detail.size();
}
inline std::size_t bytesOf(const scheduler::DiagnosticEvent& event) {
  const auto* pool = std::get_if<1>(&event.facts);
  return pool != nullptr ? (*pool)->formula.size() + (*pool)->results.size() : 0;
}

/// The newest entries of a log. They are numbered from 1, and the numbers are never reused.
template <class Entry>
class BoundedLog {
 public:
  static constexpr std::size_t maxEntries = 10'000;
  static constexpr std::size_t maxBytes = 32UL << 20U;

  void add(Entry entry) {
    if (last_ - dropped_ == maxEntries) dropOldest();
    const std::size_t bytes = bytesOf(entry);
    if (const std::size_t slot = slotOf(last_ + 1); slot == ring_.size()) {
      ring_.push_back(std::move(entry));
    } else if (isSmall(entry)) {
      ring_[slot] = entry;
    } else {
      ring_[slot] = std::move(entry);
    }
    ++last_;
    bytes_ += bytes;
    while (bytes_ > maxBytes) dropOldest();
  }

  void clear() {
    dropped_ = forgotten_ = last_;
    ring_ = std::vector<Entry>();
    bytes_ = 0;
  }

  /// The number of the last entry that was cleared, as against lost for lack of room.
  [[nodiscard]] std::uint64_t forgotten() const { return forgotten_; }
  /// The number of the last entry that is no longer kept.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  [[nodiscard]] std::uint64_t last() const { return last_; }
  /// One that is still kept. The reference lasts until the next change.
  [[nodiscard]] const Entry& at(std::uint64_t number) const {
    assert(number > dropped_ && number <= last_);
    return ring_.at(slotOf(number));
  }

 private:
  /// Small entries are copied into their slot's old strings, since freeing memory that has left the
  /// cache is slower than overwriting it.
  static bool isSmall(const Entry& entry) { return bytesOf(entry) <= 128; }

  [[nodiscard]] std::size_t slotOf(std::uint64_t number) const {
    return (number - forgotten_ - 1) % maxEntries;
  }

  void dropOldest() {
    Entry& oldest = ring_[slotOf(++dropped_)];
    bytes_ -= bytesOf(oldest);
    if (!isSmall(oldest)) std::exchange(oldest, {});  // Assigning would keep its memory.
  }

  std::vector<Entry> ring_;
  std::uint64_t last_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t forgotten_ = 0;
  std::size_t bytes_ = 0;
};

/// What a test can look back on.
struct Journal {
  Time began;  ///< By the wall clock, so it differs after each start, reset or restore.
  BoundedLog<scheduler::Change> events;
  BoundedLog<LoggedRequest> requests;
  BoundedLog<scheduler::DiagnosticEvent> diagnostics;
};

}  // namespace batchite::api
