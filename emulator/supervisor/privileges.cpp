#include "emulator/supervisor/privileges.hpp"

#include <array>
#include <cstdint>

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace batchite::supervisor {
namespace {

// Landlock's later parts, which older headers lack.
struct Ruleset {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scopes = 0;
};
constexpr std::uint64_t moving = 1U << 13U;
constexpr std::uint64_t truncating = 1U << 14U;
constexpr std::uint64_t signalling = 1U << 1U;

constexpr std::uint64_t changingFolders =
    LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM;

/// Drops the other capabilities for good: not even root gets them back by starting a program.
bool keepOnly(std::uint32_t capabilities) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{{{capabilities, capabilities, capabilities}}};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::syscall(SYS_capset, &header, sets.data()) == 0;
}

}  // namespace

bool confineTo(char** writable) {
  const long version =
      ::syscall(__NR_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 0) return false;
  const std::uint64_t onFiles = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? truncating : 0);
  const Ruleset rules{.files = onFiles | changingFolders | (version >= 2 ? moving : 0),
                      .scopes = version >= 6 ? signalling : 0};
  const auto ruleset =
      static_cast<int>(::syscall(__NR_landlock_create_ruleset, &rules, sizeof rules, 0));
  if (ruleset < 0) return false;
  bool hasOthersFolder = false;
  for (; *writable != nullptr; ++writable) {
    const int file = ::open(*writable, O_PATH | O_CLOEXEC);
    struct stat status{};
    if (file < 0 || ::fstat(file, &status) != 0) continue;
    hasOthersFolder |= status.st_uid != 0 && (status.st_mode & S_IWOTH) == 0;
    const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? rules.files : onFiles, file};
    ::syscall(__NR_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    ::close(file);
  }
  // Root keeps the right to ignore file modes if a writable folder is another user's, as one
  // mounted into a container often is.
  const bool keepsAccess = ::geteuid() == 0 && hasOthersFolder &&
                           keepOnly(CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER));
  return (keepsAccess || keepOnly(0)) && ::syscall(__NR_landlock_restrict_self, ruleset, 0) == 0;
}

bool becomeOrdinary(bool keepsAccessToFiles) {
  if (!keepsAccessToFiles) return keepOnly(0);
  constexpr std::array kept{CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER};
  std::uint32_t mask = 0;
  for (const int capability : kept) mask |= 1U << static_cast<unsigned>(capability);
  // Without this, `access` would answer as if the kept capabilities had been dropped.
  bool done = ::prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) == 0 && keepOnly(mask);
  for (const int capability : kept) {
    done = done && ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0;
  }
  return done;
}

}  // namespace batchite::supervisor
