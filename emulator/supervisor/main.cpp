// The supervisor stands between the emulator and its tasks, so that no task outlives the emulator
// and the program that hosts the emulator need not reap, adopt or handle anything.
//
//   emulator -> supervisor [-> a machine] -> one keeper for each run -> the command and its
//   descendants
//
// Given a socket's name and a command, it is instead the client behind a multi-instance task's
// `ssh`.

#include <cstdlib>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keepers.hpp"
#include "emulator/supervisor/machines.hpp"
#include "emulator/supervisor/protocol.hpp"
#include "emulator/supervisor/remote_shell.hpp"
#include "emulator/supervisor/remove_tree.hpp"
#include "emulator/supervisor/serving.hpp"

namespace {

/// This process and its new children keep their share of the cores, but do not interrupt the
/// emulator or a client when they wake. A policy that the user chose stays.
void runAsBatchWork() {
  const sched_param noPriority{};
  if (::sched_getscheduler(0) == SCHED_OTHER) ::sched_setscheduler(0, SCHED_BATCH, &noPriority);
}

}  // namespace

int main(int count, char** arguments) {
  using namespace batchite::supervisor;
  if (count == 3) return runRemotely(arguments[1], arguments[2]);
  const char* scratch = std::getenv(scratchVariable);
  if (scratch == nullptr || ::chdir("/") != 0) return EXIT_FAILURE;
  closeFrom(imageDescriptor);
  ::fcntl(reportDescriptor, F_SETFD, FD_CLOEXEC);
  ::umask(022);
  // Without "batchite" in its name, it survives `pkill -9 batchite` to clean up.
  ::prctl(PR_SET_NAME, "task-supervisor");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  const auto serve = [](const Request& request, char* text) {
    if (!request.answersClients) runAsBatchWork();
    (request.machine != 0 ? serveOnMachine : serveRun)(request, text);
    return true;
  };
  serveRequests({serve, isMachine, reportMachineEnd, nullptr});
  stopKeepers();
  endDescendants();
  removeTree(AT_FDCWD, scratch);
}
