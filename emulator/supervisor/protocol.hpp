#pragma once

#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdint>

#include <sys/resource.h>
#include <sys/socket.h>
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

/// A running task sees a change to the host's files after about this long.
inline constexpr std::chrono::milliseconds tick(100);

/// A machine keeps this many views of its files. The first is `admin`'s, and the others derive from
/// it.
inline constexpr std::uint32_t viewsPerMachine = 16;

enum class Action : std::uint8_t {
  launch,
  launchAndKeep,  ///< What the command leaves running lives on until `kill`.
  kill,
  // Each of these is answered by `answered` or by `machineEnded`.
  boot,
  makeView,
  refresh,  ///< Has the machine notice what has changed in the host's files.
  halt,
  haltIfIdle,  ///< Unless a process, a mount or a file in memory would be lost.
};

/// `textBytes` of strings follow, each ending in NUL. A list is its length in decimal, and then its
/// items.
///
/// - A launch: the working directory, the files for standard output and error, the list of
///   variables, the list of what a confined run may write, the remote shell's socket, the name
///   guard's folder, and the commands. Each command is its program, its standard input and the list
///   of its arguments. The clean-up comes first, then the set-up steps, then the run's own command.
/// - A boot: the host name, the maps of users and of groups, and the mount steps.
/// - A view: the two maps, which are empty in a view for `admin`, and the mount steps.
struct Request {
  std::uint64_t run = 0;
  Action action = Action::launch;
  std::uint32_t machine = 0;  ///< 0 for none. A number is free again after `machineEnded`.
  std::uint32_t view = 0;
  bool hasManyUsers = false;  ///< For a boot: we are root, so the machine can have real users.
  bool isConfined = false;
  bool hasNameGuard = false;
  bool hasCleanUp = false;
  bool keepsFiles = false;
  bool answersClients = false;
  std::size_t stepCount = 0;
  std::size_t textBytes = 0;
};

/// One step in laying out a machine's files. It travels as this letter, followed by `?` if it may
/// fail, and then as three strings: its source, its target and its options.
enum class Mounting : char {
  enter = 'e',         ///< Makes the target the working directory.
  makeFolder = 'd',    ///< Makes the target, and the folders above it.
  makeLink = 'l',      ///< Makes the target a link to the source.
  mount = 'm',         ///< Mounts a new file system, whose type is the source.
  mountByFuse = 'f',   ///< The same, served by the program that is the source.
  hide = 'h',          ///< Leaves the mount at the target out of copies of those above it.
  take = 't',          ///< Copies the mounts at the source, to be attached later.
  takeReadOnly = 'r',  ///< The same, and makes the copy read-only.
  attach = 'a',        ///< Mounts the oldest copy that is left at the target, which it makes.
  freeze = 'z',        ///< Makes all that is mounted read-only.
  pivot = 'p',         ///< Makes the target the root, and drops all else.
};

enum class Event : std::uint8_t {
  exited,          ///< `code` is the exit code, or minus the signal.
  setupFailed,     ///< `code` is an `errno`.
  execFailed,      ///< `code` is an `errno`.
  stepFailed,      ///< `code` is as for `exited`.
  keeperLost,      ///< Something killed the run's keeper, and the run was ended.
  killFinished,    ///< Answers `Action::kill`, once the run's processes are gone.
  stepsDone,       ///< Comes before the end of a run that has a clean-up.
  machineStarted,  ///< Comes before a boot's answer.
  answered,  ///< `code` is 0 or an `errno`, and `step` is the mount step that failed, if one did.
  machineEnded,  ///< With all its processes.
};

struct Report {
  std::uint64_t run = 0;
  Event event = Event::exited;
  int code = 0;
  std::uint32_t machine = 0;
  int handle = 0;  ///< A machine's first process when it has started; then that one's descriptor of
                   ///< its root.
  bool leftProcesses = false;  ///< They live on until `Action::kill`.
  rusage use{};
  std::size_t step = SIZE_MAX;  ///< Which one failed.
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

/// To a socket. False if it has been closed or fails.
inline bool sendExactly(int socket, const void* buffer, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::send(socket, static_cast<const char*>(buffer) + done, size - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

inline void sendReport(const Report& report) {
  // This fails only when the emulator is gone, which the supervisor learns by itself.
  [[maybe_unused]] const ssize_t written = ::write(reportDescriptor, &report, sizeof report);
}

}  // namespace batchite::supervisor
