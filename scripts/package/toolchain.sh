# shellcheck shell=bash disable=SC2034,SC2154
# The compilers that make programs for any Linux with glibc 2.28 or later.

oldest_glibc=2.28
portable_gxx=15.2.0
portable_tools=(cmake=4.4.4 ninja=1.13.2)
kernel_headers=6.12.0

native_arch=$(uname -m)
# What takes minutes to fetch and build, and seldom changes.
portable=$(realpath -m build/portable)

install_compiler() {
  local arch=$1 platform=linux-${1/x86_64/64}
  install_from_conda_forge "$portable/tools-$arch" "gxx_impl_$platform=$portable_gxx" \
    "sysroot_$platform=$oldest_glibc" "${portable_tools[@]}"
  install_from_conda_forge "$portable/kernel-$arch" "kernel-headers_$platform=$kernel_headers"
  # Otherwise all that it links would look for libraries in this folder, on every user's machine.
  sed -i 's/%{!static:-rpath [^}]*}//' "$portable/tools-$arch"/lib/gcc/*/*/specs
}

# Sets arch, prefix, cross and toolchain, and puts the tools for that architecture on the path.
use_toolchain() {
  arch=$1
  install_packages make perl xz-utils bzip2 curl ca-certificates
  install_compiler "$native_arch"
  install_compiler "$arch"
  prefix=$portable/libraries-$arch
  cross=$portable/tools-$arch/bin/$arch-conda-linux-gnu-
  toolchain=(-G Ninja --toolchain "$PWD/cmake/portable.cmake" --no-warn-unused-cli
    -DPORTABLE_DIR="$portable" -DPORTABLE_ARCH="$arch")
  PATH=$portable/tools-$arch/bin:$PATH
}
