// A module for glibc's name service. A hosts file has no wildcards, and a name server needs port
// 53, so this is what resolves every name in a domain to loopback.

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>

#include <netdb.h>
#include <netinet/in.h>
#include <nss.h>
#include <strings.h>

#include "emulator/supervisor/names/guard.hpp"

namespace batchite::supervisor {
namespace {

constexpr std::size_t longestHostName = 255;

bool matches(const char* pattern, const char* name) {
  std::size_t length = std::strlen(name);
  if (length > 0 && name[length - 1] == '.') --length;
  const bool isWildcard = pattern[0] == '*';
  if (isWildcard) ++pattern;
  const std::size_t wanted = std::strlen(pattern);
  return (isWildcard ? length > wanted : length == wanted) &&
         ::strncasecmp(name + length - wanted, pattern, wanted) == 0;
}

bool isGuarded(const char* name) {
  std::FILE* hosts = std::fopen("/etc/hosts", "re");
  if (hosts == nullptr) return false;
  bool guarded = false;
  for (std::array<char, 512> line{}; std::fgets(line.data(), line.size(), hosts) != nullptr;) {
    char* mark = std::strstr(line.data(), hostsMark);
    if (mark == nullptr) continue;
    *mark = '\0';
    char* space = std::strchr(line.data(), ' ');
    if (space == nullptr || !matches(space + 1, name)) continue;
    *space = '\0';
    guarded = std::strcmp(line.data(), unguardedWord) != 0;
    break;
  }
  std::fclose(hosts);
  return guarded;
}

/// What a `hostent` points to.
struct Answer {
  in_addr address{htonl(INADDR_LOOPBACK)};
  std::array<char*, 2> addresses{reinterpret_cast<char*>(&address), nullptr};
  std::array<char*, 1> aliases{};
  std::array<char, longestHostName + 1> name{};
};

nss_status lookUp(const char* name, int family, hostent& entry, void* room, std::size_t size,
                  int& error, int& hostError) {
  const bool guarded = std::strlen(name) <= longestHostName && isGuarded(name);
  if (!guarded || family != AF_INET) {
    error = ENOENT;
    hostError = guarded ? NO_DATA : HOST_NOT_FOUND;
    // NOTFOUND ends the search, and UNAVAIL passes it to the other modules.
    return guarded ? NSS_STATUS_NOTFOUND : NSS_STATUS_UNAVAIL;
  }
  if (std::align(alignof(Answer), sizeof(Answer), room, size) == nullptr) {
    error = ERANGE;
    hostError = NETDB_INTERNAL;
    return NSS_STATUS_TRYAGAIN;
  }
  Answer& answer = *new (room) Answer;
  std::memcpy(answer.name.data(), name, std::strlen(name) + 1);
  entry = {answer.name.data(), answer.aliases.data(), AF_INET, sizeof answer.address,
           answer.addresses.data()};
  return NSS_STATUS_SUCCESS;
}

}  // namespace
}  // namespace batchite::supervisor

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): glibc looks these up.
extern "C" [[gnu::visibility("default")]] nss_status _nss_batchite_gethostbyname2_r(
    const char* name, int family, hostent* entry, char* room, std::size_t size, int* error,
    int* hostError) {
  return batchite::supervisor::lookUp(name, family, *entry, room, size, *error, *hostError);
}

extern "C" [[gnu::visibility("default")]] nss_status _nss_batchite_gethostbyname_r(
    const char* name, hostent* entry, char* room, std::size_t size, int* error, int* hostError) {
  return batchite::supervisor::lookUp(name, AF_INET, *entry, room, size, *error, *hostError);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
