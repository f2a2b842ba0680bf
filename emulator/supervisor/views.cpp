#include "emulator/supervisor/views.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <new>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/attributes.hpp"
#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/mounting.hpp"
#include "emulator/supervisor/namespaces.hpp"
#include "emulator/supervisor/privileges.hpp"
#include "emulator/supervisor/request_text.hpp"

namespace batchite::supervisor {
namespace {

using HostName = std::array<char, HOST_NAME_MAX + 1>;

struct View {
  int user = -1;
  int mounts = -1;
  bool isAdmins = true;
};

/// In memory that is shared with the builders of views.
struct Machine {
  bool hasManyUsers = false;
  bool hasHadAdmin = false;
  bool hasTasksMounts = false;
  std::array<View, viewsPerMachine> views{};
  // Of `admin`'s view.
  int root = -1;
  int mountTable = -1;
  HostName hostName{};  ///< At the boot.
  Mounted mounted;
  Report answer;
};
Machine* machine = nullptr;

struct IdMaps {
  const char* users;
  const char* groups;
};

/// Reuses the old descriptor's number, if there is one, since the emulator may be using it.
bool replace(int& descriptor, int fresh) {
  if (fresh < 0) return false;
  if (descriptor < 0) {
    descriptor = fresh;
    return true;
  }
  return ::dup3(fresh, descriptor, O_CLOEXEC) >= 0 && ::close(fresh) == 0;
}

bool mountOrNoteStep(const Request& request, char* text) {
  const std::size_t done = mountAll(text, request.stepCount, machine->mounted);
  if (done < request.stepCount) machine->answer.step = done;
  return done == request.stepCount;
}

/// The host name and System V's shared memory are `admin`'s to change, and all users share them.
bool makeAdmin(const char* hostName, const IdMaps& maps) {
  const NamespaceHolder holder(CLONE_NEWUSER | CLONE_NEWUTS | CLONE_NEWIPC);
  const pid_t process = holder.process();
  return process > 0 && mapIds(process, maps.users, maps.groups) &&
         replace(machine->views[0].user, openNamespace(process, "user")) &&
         ::setns(openNamespace(process, "uts"), CLONE_NEWUTS) == 0 &&
         ::setns(openNamespace(process, "ipc"), CLONE_NEWIPC) == 0 &&
         ::sethostname(hostName, std::strlen(hostName)) == 0;
}

/// The view that this replaces is left open, since the emulator may yet read a run's files in it.
bool buildFirstView(const Request& request, char* text) {
  View& view = machine->views[0];
  return ::unshare(CLONE_NEWNS) == 0 && mountOrNoteStep(request, text) &&
         ::setns(view.user, CLONE_NEWUSER) == 0 && ::unshare(CLONE_NEWNS) == 0 &&
         (view.mounts = openNamespace(::getpid(), "mnt")) >= 0 &&
         replace(machine->root, ::open("/", O_PATH | O_CLOEXEC)) &&
         replace(machine->mountTable, ::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
}

int makeUser(const IdMaps& maps) {
  const NamespaceHolder holder(CLONE_NEWUSER);
  const pid_t process = holder.process();
  return process > 0 && mapIds(process, maps.users, maps.groups) ? openNamespace(process, "user")
                                                                 : -1;
}

bool buildDerivedView(const Request& request, char* text, const IdMaps& maps) {
  const View& admin = machine->views[0];
  if (::setns(admin.mounts, CLONE_NEWNS) != 0 || ::setns(admin.user, CLONE_NEWUSER) != 0)
    return false;
  View& view = machine->views[request.view];
  view.isAdmins = *maps.users == '\0';
  return replace(view.user, view.isAdmins ? openNamespace(::getpid(), "user") : makeUser(maps)) &&
         ::unshare(CLONE_NEWNS) == 0 && mountOrNoteStep(request, text) &&
         replace(view.mounts, openNamespace(::getpid(), "mnt"));
}

}  // namespace

bool bootMachine(const Request& request, char* text) {
  void* memory =
      ::mmap(nullptr, sizeof(Machine), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  machine = new (memory) Machine{.hasManyUsers = request.hasManyUsers};
  Report& answer = machine->answer;
  answer = {.event = Event::answered, .machine = request.machine};
  const char* hostName = takeString(text);
  const IdMaps maps{takeString(text), takeString(text)};
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
      !mountOrNoteStep(request, text) || !makeAdmin(hostName, maps)) {
    answer.code = errno;
  }
  ::gethostname(machine->hostName.data(), machine->hostName.size());
  machine->mounted.noteMemory();
  sendReport(answer);
  return answer.code == 0;
}

void makeView(const Request& request, char* text) {
  Report& answer = machine->answer;
  answer = {.event = Event::answered, .code = ECANCELED, .machine = request.machine};
  const bool wasUntouched = !machine->mounted.hasFilesInMemory();
  const pid_t oldServer = machine->mounted.fuseServer;
  // The builder has to enter namespaces that we must stay out of. What it opens is ours too.
  const pid_t builder = forkWith(CLONE_FILES);
  if (builder == 0) {
    const IdMaps maps{takeString(text), takeString(text)};
    const bool built =
        request.view == 0 ? buildFirstView(request, text) : buildDerivedView(request, text, maps);
    answer.code = built ? 0 : errno;
    ::_exit(0);
  }
  if (builder < 0) answer.code = errno;
  if (builder > 0) ::waitpid(builder, nullptr, 0);
  if (answer.code != 0) machine->mounted.fuseServer = oldServer;
  if (wasUntouched) machine->mounted.noteMemory();
  answer.handle = machine->root;
  sendReport(answer);
}

bool enterView(std::uint32_t view) {
  const View& entered = machine->views[view];
  if (::setns(entered.mounts, CLONE_NEWNS) != 0 || ::setns(entered.user, CLONE_NEWUSER) != 0)
    return false;
  closeFrom(reportDescriptor + 1);
  if (!entered.isAdmins) return becomeOrdinary(machine->hasManyUsers);
  machine->hasHadAdmin = true;
  return machine->hasManyUsers || onlyNoteOwners();
}

void refreshViews() {
  machine->mounted.refreshOverlays();
}

bool holdsTasksState() {
  // `poll` reports each change of the mounts only once, so remember it. Only `admin` can mount, so
  // without `admin` a change came from the host. With `admin`, the two cannot be told apart.
  pollfd table{.fd = machine->mountTable, .events = POLLPRI};
  if (::poll(&table, 1, 0) > 0 && machine->hasHadAdmin) machine->hasTasksMounts = true;
  shm_info sharedMemory{};
  ::shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&sharedMemory));
  HostName name{};
  ::gethostname(name.data(), name.size());
  return machine->hasTasksMounts || machine->mounted.hasFilesInMemory() ||
         sharedMemory.used_ids > 0 || name != machine->hostName;
}

bool isFuseServer(pid_t process) {
  return process == machine->mounted.fuseServer;
}

}  // namespace batchite::supervisor
