#pragma once

#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

/// Decides when the `skip` clock looks for pools to hurry: after a change, once clients are quiet.
class Skipper {
 public:
  void noteWrite();
  void noteChange();
  /// The pacer has just looked for pools to hurry. If it hurried one, it looks again at once.
  void noteLook(bool hurried);

  [[nodiscard]] RealTime nextLook() const;

 private:
  RealTime quietFrom_;
  RealTime lookBy_ = RealTime::max();  ///< `max` while there is no reason to look.
};

}  // namespace batchite::emulator
