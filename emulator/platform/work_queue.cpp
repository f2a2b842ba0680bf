#include "emulator/platform/work_queue.hpp"

#include <utility>

#include "emulator/platform/signals.hpp"

namespace batchite::emulator {

WorkQueue::~WorkQueue() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void WorkQueue::post(std::function<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    if (!closed_ && !thread_.joinable()) {
      thread_ = std::thread([this] {
        // While state is loaded at the start, this thread is made by one of the host program's, and
        // inherits its signals.
        blockAllSignals();
        while (const auto next = take()) next();
      });
    }
    waiting_.push_back(std::move(work));
  }
  changed_.notify_one();
}

std::function<void()> WorkQueue::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
  if (waiting_.empty()) return nullptr;
  auto work = std::move(waiting_.front());
  waiting_.pop_front();
  return work;
}

}  // namespace batchite::emulator
