# shellcheck shell=bash disable=SC2034,SC2154
# The part of ./dev that runs the sanitizers and the fuzzers.

# Those in which an emulator has more than one thread at work.
concurrent_tests=(tests/wire/test_files.py tests/processes tests/storage tests/store)
# These load the optimised libraries, or spend their time in other programs.
unsanitized_tests=(
  tests/install tests/ecosystems tests/clients/test_first_hour.py tests/management/test_az.py
  tests/management/test_terraform.py
)
short_fuzz_runs=1000

compile_sanitized() {
  configure "$1" -DCMAKE_CXX_COMPILER="$clang"
  cmake --build --preset "$1" --parallel "$cores" --target "${@:2}"
}

# test_sanitized PRESET [PYTEST ARGUMENT...]
test_sanitized() {
  local folder=$PWD/build/$1 status=0
  compile_sanitized "$1" batchite demo describe_options {scheduler,api,hpc,emulator}_tests
  # Reports go to files, since a test may not look at how its emulator ended.
  rm -f "$folder"/report.*
  local -x ASAN_OPTIONS=log_path=$folder/report
  local -x UBSAN_OPTIONS=$ASAN_OPTIONS:print_stacktrace=1
  local -x TSAN_OPTIONS=$ASAN_OPTIONS:suppressions=$PWD/tests/tsan.supp
  ctest --test-dir "$folder" --parallel "$cores" --output-on-failure || status=1
  BATCHITE_PROGRAM=$folder/bin/batchite "$venv/bin/pytest" --numprocesses "$cores" --dist loadfile \
    -m 'not long and not unsanitized' "${unsanitized_tests[@]/#/--ignore=}" "${@:2}" || status=1
  if compgen -G "$folder/report.*" >/dev/null; then
    cat "$folder"/report.*
    status=1
  fi
  return "$status"
}

# run_fuzzers PRESET [SECONDS]. A timed run builds on the corpus that earlier ones left.
run_fuzzers() {
  local source name corpus folder=build/$1 limit=(-seed=1 -runs="$short_fuzz_runs")
  compile_sanitized "$1" fuzzers
  shift
  (($# == 0)) || limit=(-max_total_time="$1")
  for source in tests/fuzz/*.cpp; do
    name=$(basename "$source" .cpp)
    corpus=$folder/corpus/$name
    (($#)) || rm -rf "$corpus"
    mkdir -p "$corpus"
    # With so many edges, the entropic schedule's bookkeeping would take half the time.
    if ! "$folder/bin/fuzz_$name" "${limit[@]}" -entropic=0 -timeout=60 \
      -artifact_prefix="$corpus-" "$corpus" "tests/fuzz/seeds/$name/" 2>"$corpus.log"; then
      tail -n 60 "$corpus.log"
      return 1
    fi
    say "$name: $(tail -n 1 "$corpus.log")"
  done
}

# run_simulation PRESET. The optimised build, in which the tests run it too, asserts no invariants.
run_simulation() {
  compile_sanitized "$1" scheduler_tests
  BATCHITE_SEEDS=1-2 "build/$1/bin/scheduler_tests" '[simulation],[restarts]'
}
