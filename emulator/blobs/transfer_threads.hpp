#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace batchite::emulator {

/// Runs work that waits on servers. Each lane has threads of its own, so a slow one holds up no
/// other, and a thread lives only while its lane has work.
class TransferThreads {
 public:
  explicit TransferThreads(std::size_t threadsPerLane) : threadsPerLane_(threadsPerLane) {}
  ~TransferThreads() { close(); }

  /// `work` does not throw. This throws `std::system_error` if no thread can run it.
  void post(const std::string& lane, std::function<void()> work);
  /// Finishes what has been posted, and drops whatever is posted later.
  void close();

 private:
  struct Lane {
    std::deque<std::function<void()>> waiting;
    std::size_t threads = 0;
  };
  using Lanes = std::map<std::string, Lane>;
  using Threads = std::list<std::thread>;

  void serve(Lanes::iterator lane, Threads::iterator self);

  const std::size_t threadsPerLane_;
  std::mutex mutex_;
  std::condition_variable threadEnded_;
  Lanes lanes_;
  Threads threads_;
  std::thread lastEnded_;  ///< Each thread that ends joins the one that ended before it.
  bool closed_ = false;
};

}  // namespace batchite::emulator
