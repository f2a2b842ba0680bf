#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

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
    bytes_ += bytesOf(entries_.emplace_back(std::move(entry)));
    while (entries_.size() > maxEntries || bytes_ > maxBytes) {
      bytes_ -= bytesOf(entries_.front());
      entries_.pop_front();
      ++dropped_;
    }
  }

  void clear() {
    dropped_ = forgotten_ = last();
    entries_.clear();
    bytes_ = 0;
  }

  /// The number of the last entry that was cleared, as against lost for lack of room.
  [[nodiscard]] std::uint64_t forgotten() const { return forgotten_; }
  /// The number of the last entry that is no longer kept.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  [[nodiscard]] std::uint64_t last() const { return dropped_ + entries_.size(); }
  [[nodiscard]] const Entry& at(std::uint64_t number) const {
    return entries_.at(number - dropped_ - 1);
  }

 private:
  std::deque<Entry> entries_;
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
