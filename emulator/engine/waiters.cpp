#include "emulator/engine/waiters.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace batchite::emulator {
namespace {

constexpr auto rollCallInterval = std::chrono::seconds(1);

}  // namespace

void Waiters::add(Wait wait) {
  if (waits_.empty()) nextRollCall_ = std::chrono::steady_clock::now() + rollCallInterval;
  waits_.push_back(std::move(wait));
}

void Waiters::release() {
  while (!waits_.empty()) {
    const RealTime now = std::chrono::steady_clock::now();
    const bool rollCall = now >= nextRollCall_;
    if (rollCall) nextRollCall_ = now + rollCallInterval;
    std::list<Wait> over;
    for (auto next = waits_.begin(); next != waits_.end();) {
      const auto wait = next++;
      if ((wait->condition && wait->condition()) || now >= wait->deadline ||
          (rollCall && wait->isAbandoned && wait->isAbandoned())) {
        over.splice(over.end(), waits_, wait);
      }
    }
    if (over.empty()) return;
    // An answer may add a wait, or end another.
    for (const Wait& wait : over) wait.done();
  }
}

RealTime Waiters::nextLook() const {
  RealTime next = RealTime::max();
  for (const Wait& wait : waits_) {
    next = std::min({next, wait.deadline, wait.isAbandoned ? nextRollCall_ : RealTime::max()});
  }
  return next;
}

}  // namespace batchite::emulator
