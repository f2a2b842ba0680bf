#include "emulator/log.hpp"

#include <array>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "emulator/printable.hpp"

namespace batchite::emulator {
namespace {

// Some warnings quote users' text, so there is no end to the different ones.
constexpr std::size_t maxRememberedWarnings = 1000;

}  // namespace

Log::Log(LogLevel level) : level_(level) {}

Log::~Log() = default;

void Log::write(LogLevel level, Time time, std::string_view message) {
  if (!shows(level)) return;
  if (!logger_) {
    logger_ = std::make_unique<spdlog::logger>(
        "batchite", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    logger_->set_level(spdlog::level::debug);
    logger_->set_pattern("%H:%M:%S.%e %^%-7l%$ %v", spdlog::pattern_time_type::utc);
  }
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  // The system clock's own type ends in 2262, and only the time of day is shown.
  const spdlog::log_clock::time_point timeOfDay(time.time_since_epoch() % std::chrono::days(1));
  logger_->log(timeOfDay, {}, levels.at(static_cast<std::size_t>(level)), printable(message));
}

void Log::warnOnce(Time time, std::string message) {
  if (warned_.contains(message)) return;
  write(LogLevel::warning, time, message);
  if (warned_.size() < maxRememberedWarnings) warned_.insert(std::move(message));
}

}  // namespace batchite::emulator
