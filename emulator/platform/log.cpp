#include "emulator/platform/log.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "base/printable.hpp"
#include "base/quick_text.hpp"

namespace batchite::emulator {
namespace {

// Some warnings quote users' text, so there is no end to the different ones.
constexpr std::size_t maxRememberedWarnings = 1000;

constexpr std::size_t maxMessageBytes = 3984;
/// The most that a line adds to its message: the time, the coloured level, the note about dropped
/// lines, and the newline.
constexpr std::size_t maxFrameBytes = 112;

struct LevelLabel {
  std::string_view name;
  std::string_view colour;
};

constexpr auto levelLabels = std::to_array<LevelLabel>({{"debug  ", "\033[36m"},
                                                        {"info   ", "\033[32m"},
                                                        {"warning", "\033[33;1m"},
                                                        {"error  ", "\033[31;1m"}});

bool stderrTakesColour() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDERR_FILENO) == 1 && variable("NO_COLOR").empty() && !variable("TERM").empty() &&
         variable("TERM") != "dumb";
}

bool writeToStderr(std::string_view bytes, std::chrono::milliseconds patience) {
  while (!bytes.empty()) {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    const int ready = poll(&output, 1, static_cast<int>(patience.count()));
    if (ready >= 0 && output.revents != POLLOUT) return false;
    const ssize_t count = ::write(STDERR_FILENO, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace

Log::Log(LogLevel level, EventLoop& loop, Filter filter)
    : level_(level), loop_(loop), filter_(std::move(filter)), hasColour_(stderrTakesColour()) {}

void Log::write(LogLevel level, Time time, std::string message) {
  if (!shows(level)) return;
  std::string line = filter_(std::move(message));
  if (anyByte(line, [](unsigned char byte) { return byte < ' ' || byte > '~'; })) {
    line = printable(std::string_view(line).substr(0, maxMessageBytes));
  }
  if (line.size() >= maxMessageBytes) line.replace(maxMessageBytes, std::string::npos, "...");
  if (held_.size() + line.size() + maxFrameBytes > maxHeldBytes) flush();
  hold(level, time, line);

  if (level >= LogLevel::warning) {
    flush();
  } else if (!std::exchange(flushIsPosted_, true)) {
    loop_.post([this] {
      flushIsPosted_ = false;
      flush();
    });
  }
}

void Log::hold(LogLevel level, Time time, std::string_view line) {
  const bool isFirst = held_.size() == 0;
  const LevelLabel& label = levelLabels.at(static_cast<std::size_t>(level));
  held_.endAt(putTimeOfDay(held_.room(maxTimeBytes), time));
  if (hasColour_) {
    held_.append(' ', label.colour, label.name, "\033[m ");
  } else {
    held_.append(' ', label.name, ' ');
  }
  if (dropped_ > 0 && isFirst) {
    held_.append(fmt::format("({} lines were dropped, because nothing read them) ", dropped_));
  }
  held_.append(line, '\n');
}

void Log::flush() {
  if (held_.size() == 0) return;
  // If nobody reads the pipe, drop the lines rather than block the emulator.
  if (writeToStderr(held_.text(), std::chrono::seconds(dropped_ == 0 ? 1 : 0))) {
    dropped_ = 0;
  } else {
    dropped_ += static_cast<std::size_t>(std::ranges::count(held_.text(), '\n'));
  }
  held_.cutTo(0);
}

void Log::warnOnce(Time time, std::string message) {
  if (warned_.contains(message)) return;
  write(LogLevel::warning, time, message);
  if (warned_.size() < maxRememberedWarnings) warned_.insert(std::move(message));
}

}  // namespace batchite::emulator
