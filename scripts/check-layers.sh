#!/usr/bin/env bash
# Checks that each of the given C++ files keeps to its layer (docs/architecture.md).
set -euo pipefail

files=("$@")
status=0

# forbid FOLDER PATTERN REASON
forbid() {
  local file inside=()
  for file in "${files[@]}"; do
    [[ $file != "$1"/* ]] || inside+=("$file")
  done
  if ((${#inside[@]})) && grep --with-filename --line-number -E "$2" "${inside[@]}"; then
    echo "  $1/ $3"
    status=1
  fi
}

include='^\s*#\s*include\s*[<"](\.\./)*'

forbid emulator "$include(fixtures|tests)/" "must not include a layer above it"
forbid hpc "$include(emulator|batchite|fixtures|tests)/" "must not include a layer above it"
forbid hpc "$include(api/\w+/|api/service|scheduler/(account|records/))|/_batchite/|BATCHITE_(ENDPOINT|KEY)" \
  "must be a client of the Batch REST API alone"
forbid hpc/syntax "$include(hpc/(batch/|commands/|node/|process)|fstream|iostream|unistd)" \
  "must hold functions of text alone"
forbid api "$include(hpc|emulator|batchite|fixtures|tests)/" "must not include a layer above it"
forbid api "${include}boost/(beast|asio)" "must not use Beast or Asio"
forbid scheduler "$include(api|hpc|emulator|batchite|fixtures|tests)/" \
  "must not include a layer above it"
forbid scheduler "$include(thread|future|atomic|(shared_)?mutex|condition_variable|pthread\.h)>" \
  "must not use threads"
forbid scheduler "$include((filesystem|fstream|iostream|cstdio|(stdio|unistd|fcntl|spawn)\.h)>|spdlog/)" \
  "must not use files or processes"
forbid scheduler "$include(boost/(beast|asio)|sys/|netinet/|arpa/|netdb\.h)" \
  "must not use sockets or system calls"
forbid scheduler "$include(ctime|time\.h)>|[cC]lock::now|clock_gettime|sleep_(for|until)|random_device" \
  "must not use a real clock or unseeded randomness"

exit "$status"
