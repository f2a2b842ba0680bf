#pragma once

#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>

#include <sys/resource.h>
#include <unistd.h>

/// What the emulator and its supervisor say to each other. Both come from one build, so the
/// structs travel as they are.
namespace batchite::supervisor {

/// A stream socket of `Request`s. Its end tells the supervisor to clean up and exit.
inline constexpr int requestDescriptor = 3;
/// A pipe of `Report`s, which are small enough for many writers never to interleave.
inline constexpr int reportDescriptor = 4;
/// The supervisor's own program.
inline constexpr int imageDescriptor = 5;
/// Names the folder to remove at the end.
inline constexpr const char* scratchVariable = "BATCHITE_SCRATCH";

enum class Action : std::uint8_t {
  launch,
  launchAndKeep,  ///< What the command leaves running lives on until `kill`.
  kill,
};

/// A launch is followed by `textBytes` of strings, each ending in NUL: the working directory, the
/// files for standard output and error, the variables, and the commands. Each command is
/// its program, its standard input, the number of its arguments in decimal, and those. The
/// clean-up comes first, then the set-up steps, then the run's own command.
struct Request {
  std::uint64_t run = 0;
  Action action = Action::launch;
  bool hasCleanUp = false;
  std::size_t stepCount = 0;
  std::size_t variableCount = 0;
  std::size_t textBytes = 0;
};

enum class Event : std::uint8_t {
  exited,        ///< `code` is the exit code, or minus the signal.
  setupFailed,   ///< `code` is an `errno`.
  execFailed,    ///< `code` is an `errno`.
  stepFailed,    ///< `code` is as for `exited`.
  keeperLost,    ///< Something killed the run's keeper, and the run was ended.
  killFinished,  ///< Answers `Action::kill`, once the run's processes are gone.
};

struct Report {
  std::uint64_t run = 0;
  Event event = Event::exited;
  int code = 0;
  bool leftProcesses = false;  ///< Which live on until `Action::kill`.
  rusage use{};
  std::size_t step = 0;  ///< Which one failed.
  /// The end of what the last set-up step printed, up to a NUL.
  std::array<char, 768> stepOutput{};
};
static_assert(sizeof(Report) <= PIPE_BUF);

/// False if the stream ends or fails first.
inline bool readExactly(int descriptor, void* buffer, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::read(descriptor, static_cast<char*>(buffer) + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

inline void sendReport(const Report& report) {
  // This fails only when the emulator is gone, which the supervisor learns by itself.
  [[maybe_unused]] const ssize_t written = ::write(reportDescriptor, &report, sizeof report);
}

}  // namespace batchite::supervisor
