# shellcheck shell=bash disable=SC2154
# The part of ./dev that lints and formats.

# choose_files DIR [FILE...] sorts these files, or else all the project's, into a list per tool.
choose_files() {
  local base=$1 file files=()
  shift
  for file; do
    [[ $file == /* ]] || file=$base/$file
    [[ -f $file ]] || { say "$file is not a file" && exit 2; }
    files+=("$(realpath --relative-base=. "$file")")
  done
  whole=$(($# == 0))
  ((!whole)) || mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard)

  dashboard=()
  cpp=() translation_units=() python=() typed_python=() shell=()
  typescript=() dockerfiles=() compose_files=() workflows=()
  for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
      *.cpp | *.c) cpp+=("$file") translation_units+=("$file") ;;
      *.hpp | *.h)
        cpp+=("$file")
        # A whole run sees each header through the files that include it.
        ((whole)) || translation_units+=("$file")
        ;;
      emulator/dashboard/*.js | emulator/dashboard/*.css) dashboard+=("$file") ;;
      tests/support/*.py | tests/bench/*.py) python+=("$file") typed_python+=("$file") ;;
      tests/*.py) python+=("$file") ;;
      *.py) python+=("$file") typed_python+=("$file") ;;
      fixtures/node/*.ts) typescript+=("$file") ;;
      docker/Dockerfile) dockerfiles+=("$file") ;;
      docker/compose.yaml) compose_files+=("$file") ;;
      .github/workflows/*.yml | docker/github-actions.yml) workflows+=("$file") ;;
      dev | .ci/run | *.sh) shell+=("$file") ;;
    esac
  done
}

# with LIST COMMAND... runs the command on the files in the named list, if there are any.
with() {
  local -n list=$1
  ((${#list[@]} == 0)) || "${@:2}" "${list[@]}"
}

format_files() {
  with cpp "$clang_format" -i
  with dashboard prettier --write
  with python "$venv/bin/ruff" check --quiet --select I --fix
  with python "$venv/bin/ruff" format --quiet
}

prettier() { build/node/node_modules/.bin/prettier --print-width 100 --log-level warn "$@"; }

# Circles can only be seen in the whole tree, whichever files are named.
check_includes() { python3 scripts/check_includes.py; }

# Its modules are checked together, whichever of them are named.
check_dashboard_types() {
  build/node/node_modules/.bin/tsc --project emulator/dashboard/jsconfig.json
}

# Runs every check, even after one has failed.
lint_files() {
  local failed=()
  check layers cpp scripts/check-layers.sh
  check includes cpp check_includes
  check clang-format cpp "$clang_format" --dry-run --Werror
  check prettier dashboard prettier --check
  check "tsc --checkJs" dashboard check_dashboard_types
  check "ruff check" python "$venv/bin/ruff" check --quiet
  check "ruff format" python "$venv/bin/ruff" format --quiet --diff
  check mypy typed_python "$venv/bin/mypy" --no-error-summary
  check shellcheck shell shellcheck --external-sources
  check tsc typescript check_types
  check hadolint dockerfiles "$venv/bin/hadolint" --config docker/hadolint.yaml
  if [[ -d $linters/bin ]]; then
    check actionlint workflows "$linters/bin/actionlint"
    check "docker compose config" compose_files check_compose
  fi
  check clang-tidy translation_units tidy
  if ((${#failed[@]})); then
    say "Failed: ${failed[*]}"
    return 1
  fi
  say "All clean"
}

check() {
  local -n checked=$2
  ((${#checked[@]})) || return 0
  say "$1"
  with "${@:2}" || failed+=("$1")
}

# The package is checked as a whole, whichever of its files are named.
check_types() {
  local modules=build/node/node_modules
  "$modules/.bin/tsc" --project fixtures/node --noEmit --typeRoots "$modules/@types"
}

check_compose() {
  BATCHITE_KEY=any "$linters/bin/docker-compose" --file "$1" config --quiet
}

tidy() {
  # The debug preset compiles each file by itself, so this finds missing includes too.
  configure debug || return
  if ((!whole)); then
    printf '%s\n' "$@" | tidy_each -p build/debug
    return
  fi

  # Reading the headers is most of the work, so a whole run takes the build's batches of files.
  local batches test_batches status=0
  configure release || return
  batches=$(grep -oP '"file": "\K.*/Unity/[^"]*' build/compile_commands.json)
  test_batches=$(grep -F "$PWD/build/tests/" <<<"$batches")
  tidy_batches .clang-tidy < <(grep -vxF "$test_batches" <<<"$batches") || status=1
  tidy_batches tests/.clang-tidy <<<"$test_batches" || status=1
  printf '%s\n' "${@/#/$PWD/}" |
    grep -vxFf <(xargs -d '\n' grep -ohP '#include "\K[^"]*' <<<"$batches") |
    tidy_each -p build/debug
  ((status == 0 && PIPESTATUS[2] == 0))
}

tidy_batches() {
  tidy_each -p build --config-file="$1" --checks=-bugprone-suspicious-include
}

tidy_each() {
  xargs -d '\n' -r -n 1 -P "$cores" "$clang_tidy" --quiet "$@"
}
