#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "base/text_buffer.hpp"
#include "base/time.hpp"
#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

enum class LogLevel : std::uint8_t { debug, info, warning, error, off };

/// One emulator's lines on standard error, dated by its own clock. It is for the loop's thread.
///
/// A warning or an error goes out at once. Other lines go out together, once the loop has done the
/// work that it has queued now.
class Log {
 public:
  /// Takes the secrets out of a line.
  using Filter = std::function<std::string(std::string)>;

  /// Stop `loop` before destroying it.
  Log(LogLevel level, EventLoop& loop, Filter filter);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { flush(); }

  [[nodiscard]] bool shows(LogLevel level) const { return level >= level_; }
  /// Control characters are escaped, so that a message is one line and cannot drive a terminal.
  void write(LogLevel level, Time time, std::string message);
  void warnOnce(Time time, std::string message);

  void flush();

 private:
  /// `PIPE_BUF`: once `poll` calls a pipe writable, a write of this size does not block.
  static constexpr std::size_t maxHeldBytes = 4096;

  void hold(LogLevel level, Time time, std::string_view line);

  LogLevel level_;
  EventLoop& loop_;
  Filter filter_;
  bool hasColour_;
  TextBuffer<maxHeldBytes> held_;
  bool flushIsPosted_ = false;
  std::size_t dropped_ = 0;
  std::set<std::string> warned_;
};

}  // namespace batchite::emulator
