#!/usr/bin/env bash
# Checks that each of the given C++ files keeps to its layer (docs/reference/architecture.md).
set -euo pipefail

files=("$@")
status=0

# forbid PLACE PATTERN REASON [EXEMPT]. Places are patterns for the start of a file's path.
forbid() {
  local file inside=()
  for file in "${files[@]}"; do
    [[ ! $file =~ ^($1)/ || $file =~ ^(${4:-$}) ]] || inside+=("$file")
  done
  if ((${#inside[@]})) && grep --with-filename --line-number -P "$2" "${inside[@]}"; then
    echo "  $1 $3"
    status=1
  fi
}

include='^\s*#\s*include\s*[<"](\.\./)*'
above="must not include a layer above it"

forbid emulator "$include(fixtures|tests)/" "$above"
forbid emulator "${include}hpc/" "must leave Slurm to the command line" emulator/cli/
forbid hpc "$include(emulator|batchite|fixtures|tests)/" "$above"
forbid api "$include(hpc|emulator|batchite|fixtures|tests)/" "$above"
forbid scheduler "$include(api|hpc|emulator|batchite|fixtures|tests)/" "$above"
forbid base "$include(scheduler|api|hpc|emulator|batchite|fixtures|tests)/" "$above"

forbid hpc "$include(api/(?!http/|auth/shared_key|partitions/)|scheduler/(account|records/))|/_batchite/|BATCHITE_(ENDPOINT|KEY)" \
  "must be a client of the Batch REST API alone"
forbid hpc/syntax "$include(hpc/(batch/|commands/|node/|process)|fstream|iostream|unistd)" \
  "must hold functions of text alone"

forbid api "${include}boost/(beast|asio)" "must not use Beast or Asio"
forbid api '(?<!const )\bscheduler::(Account|Pool|Node|Job|Task|Schedule|Certificate|Fault)[&*]|const_cast' \
  "must change records only by commands" api/rows/

forbid scheduler "$include(thread|future|atomic|(shared_)?mutex|condition_variable|pthread\.h)>" \
  "must not use threads"
forbid scheduler "$include((filesystem|fstream|iostream|cstdio|(stdio|unistd|fcntl|spawn)\.h)>|base/io/)" \
  "must not use files or processes"
forbid scheduler "$include(boost/(beast|asio)|sys/|netinet/|arpa/|netdb\.h)" \
  "must not use sockets or system calls"
forbid scheduler "$include(ctime>|time\.h>|base/crypto)|[cC]lock::now|clock_gettime|sleep_(for|until)|random_device" \
  "must not use a real clock or unseeded randomness"

linux_calls='\b(memfd_create|prctl|signalfd|eventfd|timerfd_\w+|epoll_\w+|inotify_\w+|pidfd_\w+|openat2'
linux_calls+='|renameat2|statx|flock|fallocate|close_range|unshare|setns|syscall|\w+_np)\('
linux_names='\b(O_PATH|O_TMPFILE|AT_EMPTY_PATH|POLLRDHUP)\b|"/proc/self|<linux/'
forbid 'base|scheduler|api|hpc|emulator' "$linux_calls|$linux_names" \
  "must leave Linux's own calls to emulator/platform/" 'emulator/(platform|supervisor|nodes/machines)/|hpc/process'

# Old versions of fmt declare it in format.h too, so the compiler here may not say.
while read -r file; do
  grep -q '<fmt/ranges.h>' "$file" || { echo "$file must include <fmt/ranges.h>" && status=1; }
done < <(grep --files-with-matches fmt::join "${files[@]}" </dev/null)

exit "$status"
