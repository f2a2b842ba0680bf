#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace batchite::emulator {

/// Runs work in order on one thread, which starts with the first. The destructor finishes it all.
class WorkQueue {
 public:
  ~WorkQueue();

  /// `work` does not throw.
  void post(std::function<void()> work);

 private:
  /// Empty once the queue is closed and drained.
  std::function<void()> take();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace batchite::emulator
