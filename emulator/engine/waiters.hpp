#pragma once

#include <functional>
#include <list>

#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

/// Answers that are held back. For the event loop's thread.
class Waiters {
 public:
  /// It ends at the first of its three causes. Each may be left out.
  struct Wait {
    std::function<bool()> condition;
    RealTime deadline = RealTime::max();
    std::function<bool()> isAbandoned;  ///< Asked about once a second.
    std::function<void()> done;
  };

  void add(Wait wait);
  /// Ends the waits that are over.
  void release();
  /// When to call `release` again, even if nothing has changed.
  [[nodiscard]] RealTime nextLook() const;

 private:
  std::list<Wait> waits_;
  RealTime nextRollCall_;
};

}  // namespace batchite::emulator
