#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace batchite::emulator {

using RealTime = std::chrono::steady_clock::time_point;

/// The one thread that owns an emulator's state.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  boost::asio::io_context& context();

  /// An exception that a piece of work lets out goes to `onError`, and the loop runs on.
  void start(std::function<void(const std::exception&)> onError);
  /// Returns once the thread has ended. What is still queued never runs.
  void stop();

  /// From any thread.
  void post(std::function<void()> work);
  /// Call it on the loop's thread. There is only one alarm, so the earliest request wins.
  void wakeBy(RealTime time, std::function<void()> work);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace batchite::emulator
