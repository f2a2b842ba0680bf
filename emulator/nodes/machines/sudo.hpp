#pragma once

#include <string_view>

namespace batchite::emulator {

/// A node's `sudo`. The real one needs files that an ordinary user cannot read, and may be missing.
inline constexpr std::string_view sudoScript = R"sh(#!/bin/sh
if [ "$(id -u)" != 0 ]; then
  echo "sudo: a password is required" >&2
  exit 1
fi
user=root shell= keep=
while [ $# -gt 0 ]; do
  case $1 in
    --) shift; break ;;
    --user=*) user=${1#*=} ;;
    --user) user=$2; shift ;;
    --login | --shell) shell=1 ;;
    --preserve-env*) keep=1 ;;
    --*) ;;
    -*)
      flags=${1%%[ugpC]*} value=${1#"${1%%[ugpC]*}"}
      case $flags in *[is]*) shell=1 ;; esac
      case $flags in *E*) keep=1 ;; esac
      case $value in
        u) user=$2; shift ;;
        u*) user=${value#u} ;;
        ?) shift ;;
      esac
      ;;
    *) break ;;
  esac
  shift
done
[ $# -gt 0 ] || [ -n "$shell" ] || exit 0
entry=$(getent passwd "${user#\#}") || { echo "sudo: unknown user $user" >&2; exit 1; }
IFS=: read -r name _ uid gid _ home _ <<END
$entry
END
[ $# -gt 0 ] || set -- /bin/sh
set -- PATH="$PATH" HOME="$home" USER="$name" LOGNAME="$name" SUDO_USER="$USER" "$@"
# As on Azure, the task's variables are gone without -E. Those that reach the emulator stay.
[ -n "$keep" ] || for variable in $(env | sed -n 's/^\(AZ_BATCH_[A-Za-z0-9_]*\)=.*/\1/p'); do
  unset "$variable"
done
[ "$uid" = 0 ] && exec env "$@"
setpriv --reuid "$uid" true 2>/dev/null &&
  exec setpriv --reuid "$uid" --regid "$gid" --init-groups env "$@"
exec unshare --map-user "$uid" --map-group "$gid" env "$@"
)sh";

}  // namespace batchite::emulator
