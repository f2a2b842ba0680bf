#include "emulator/blobs/transfer_threads.hpp"

#include <system_error>
#include <utility>

#include "emulator/platform/signals.hpp"

namespace batchite::emulator {

void TransferThreads::post(const std::string& lane, std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  const auto entry = lanes_.try_emplace(lane).first;
  if (entry->second.threads < threadsPerLane_) {
    const auto thread = threads_.emplace(threads_.end());
    try {
      *thread = std::thread([this, entry, thread] { serve(entry, thread); });
      ++entry->second.threads;
    } catch (const std::system_error&) {
      threads_.erase(thread);
      if (entry->second.threads == 0) throw;
    }
  }
  entry->second.waiting.push_back(std::move(work));
}

void TransferThreads::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  threadEnded_.wait(lock, [this] { return threads_.empty(); });
  if (lastEnded_.joinable()) lastEnded_.join();
}

void TransferThreads::serve(Lanes::iterator lane, Threads::iterator self) {
  // A peer that hangs up must not end the host program with SIGPIPE.
  blockAllSignals();

  std::unique_lock lock(mutex_);
  for (auto& waiting = lane->second.waiting; !waiting.empty(); lock.lock()) {
    const auto work = std::move(waiting.front());
    waiting.pop_front();
    lock.unlock();
    work();
  }
  if (--lane->second.threads == 0) lanes_.erase(lane);
  std::thread earlier = std::exchange(lastEnded_, std::move(*self));
  threads_.erase(self);
  threadEnded_.notify_all();
  lock.unlock();
  if (earlier.joinable()) earlier.join();
}

}  // namespace batchite::emulator
