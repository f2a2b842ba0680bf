#include "emulator/platform/event_loop.hpp"

#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "emulator/platform/signals.hpp"

namespace batchite::emulator {

struct EventLoop::State {
  boost::asio::io_context context{1};
  boost::asio::steady_timer alarm{context};
  RealTime alarmTime = RealTime::max();
  std::thread thread;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
  stop();
}

boost::asio::io_context& EventLoop::context() {
  return state_->context;
}

void EventLoop::start(std::function<void(const std::exception&)> onError) {
  state_->thread = std::thread([&context = state_->context, onError = std::move(onError)] {
    blockAllSignals();
    const auto keepRunning = boost::asio::make_work_guard(context);
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception& error) {
        onError(error);
      }
    }
  });
}

void EventLoop::stop() {
  state_->context.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

void EventLoop::post(std::function<void()> work) {
  boost::asio::post(state_->context, std::move(work));
}

void EventLoop::wakeBy(RealTime time, std::function<void()> work) {
  if (time >= state_->alarmTime) return;
  state_->alarmTime = time;
  state_->alarm.expires_at(time);
  state_->alarm.async_wait([this, work = std::move(work)](const boost::system::error_code& error) {
    if (error) return;
    state_->alarmTime = RealTime::max();
    work();
  });
}

}  // namespace batchite::emulator
