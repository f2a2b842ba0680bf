# shellcheck shell=bash disable=SC2034
# The part of ./dev that installs what is missing.

venv=build/venv
preferred_llvm=22
azure_cli=azure-cli==2.91.0
terraform_packages=(terraform=1.15.5 terraform-provider-azurerm=4.74.0)
linters=build/linters
linter_packages=(actionlint=1.7.12 docker-compose=5.5.1)
# What a distribution will build batchite with in a year or two.
newest_packages=(
  gxx_impl_linux-64=16.2.0 clangxx=23.1.3 sysroot_linux-64=2.34 cmake=4.4.4 ninja catch2=3.16.0
  cli11=2.7.2 fmt=12.2.0 howardhinnant_date=3.0.4 libboost-devel=1.91.0 nlohmann_json=3.12.0
  expat libarchive libcurl libsqlite openssl zlib
)

build_packages=(
  g++ cmake ninja-build catch2 libarchive-dev libcli11-dev libcurl4-openssl-dev libexpat1-dev
  libfmt-dev libhowardhinnant-date-dev libsqlite3-dev libssl-dev nlohmann-json3-dev
  zlib1g-dev
)
test_packages=(
  busybox-static
  fuse-overlayfs
  podman
  runc
  uidmap
  chromium
  debootstrap
  iproute2
  default-jdk-headless
  libopenmpi-dev
  maven
  npm
  openmpi-bin
  python3-venv
)
if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
  # Debian 12's default Boost predates Boost.URL.
  build_packages+=(libboost1.81-dev libboost-url1.81-dev)
else
  build_packages+=(libboost-dev libboost-url-dev)
fi

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A tool counts however it was installed; a library only if dpkg knows it.
is_installed() {
  case $1 in
    g++ | cmake | git | shellcheck | clang-*) has "$1" ;;
    ninja-build) has ninja ;;
    default-jdk-headless) has javac ;;
    maven) has mvn ;;
    npm) has npm ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
  esac
}

update_package_lists() {
  [[ -v lists_updated ]] || as_root apt-get update -qq
  lists_updated=1
}

install_packages() {
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if has apt-get; then
    say "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  else
    say "This needs your system's equivalents of these Debian packages: ${missing[*]}"
  fi
}

# pip_install VENV ARGUMENT...
pip_install() { "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"; }

install_python_packages() {
  cmp -s tests/requirements.txt "$venv/requirements.txt" && return
  say "Installing tests/requirements.txt in $venv"
  python3 -m venv --clear "$venv"
  pip_install "$venv" -r tests/requirements.txt
  cp tests/requirements.txt "$venv/"
}

install_node_packages() {
  cmp -s tests/package.json build/node/installed && return
  say "Installing tests/package.json in build/node"
  mkdir -p build/node
  cp tests/package.json build/node/
  npm install --prefix build/node --silent --no-audit --no-fund --no-package-lock --ignore-scripts
  cp tests/package.json build/node/installed
}

# holds DIR PACKAGE...: whether an install of just these ran to its end in that folder.
holds() { grep -qsxF "${*:2}" "$1/installed"; }

# It pins its own azure-batch, so it cannot share the tests' environment.
install_azure_cli() {
  holds build/az "$azure_cli" && return
  say "Installing $azure_cli in build/az"
  python3 -m venv --clear build/az
  # The tests load few of its modules, and compiling them all would take minutes.
  pip_install build/az --no-compile "$azure_cli"
  echo "$azure_cli" >build/az/installed
}

# install_from_conda_forge DIR PACKAGE...
install_from_conda_forge() {
  local folder=$1 packages=("${@:2}")
  holds "$folder" "${packages[@]}" && return
  if ! has micromamba; then
    say "What needs ${packages[*]} will be skipped, because micromamba is missing"
    return
  fi
  say "Installing ${packages[*]} in $folder"
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$(realpath -m "$folder")" --override-channels \
    --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$folder/installed"
}

install_terraform() { install_from_conda_forge build/terraform "${terraform_packages[@]}"; }

# What tests/packages needs, apart from the packages.
install_other_toolchains() {
  install_packages qemu-user-static
  install_from_conda_forge build/portable/node nodejs=22
  [[ $(uname -m) != x86_64 ]] || install_from_conda_forge build/portable/newest "${newest_packages[@]}"
}

install_linters() { install_from_conda_forge "$linters" "${linter_packages[@]}"; }

# Sets clang, clang_format and clang_tidy: the preferred version, or else the newest that apt offers.
choose_llvm() {
  local suffix=-$preferred_llvm
  if ! has "clang-tidy$suffix"; then
    suffix=$(llvm_suffix_on_offer)
  fi
  clang=clang++$suffix
  clang_format=clang-format$suffix
  clang_tidy=clang-tidy$suffix
  if [[ $suffix != "-$preferred_llvm" ]]; then
    say "Using $clang_tidy and $clang_format, which may disagree with version $preferred_llvm"
  fi
}

install_clang() {
  choose_llvm
  local suffix=${clang#clang++}
  install_packages "${build_packages[@]}" "clang$suffix" "libclang-rt$suffix-dev" "llvm$suffix"
}

llvm_suffix_on_offer() {
  has apt-get || return 0
  if ! compgen -c clang-tidy- >/dev/null; then
    say "Updating the package lists to find clang-tidy"
    update_package_lists >&2
  fi
  apt-cache pkgnames clang-tidy- | cut -d- -f3 | sort -n |
    awk -v most="$preferred_llvm" '$1 <= most { newest = "-" $1 } END { print newest }'
}
