# shellcheck shell=bash disable=SC2154
# The part of ./dev that makes what users install.

dist=build/dist
packing=$PWD/build/package
version=$(sed -n 's/^project(batchite VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
declare -A debian_arch=([x86_64]=amd64 [aarch64]=arm64) java_arch=([x86_64]=amd64 [aarch64]=aarch64)

# make_packages ARCH...
make_packages() {
  local arch
  for arch; do
    [[ -v debian_arch[$arch] ]] || fail "There are packages for x86_64 and aarch64, and not $arch"
  done
  has micromamba || fail "Install micromamba first: it fetches the compilers from conda-forge"
  install_packages python3-venv npm default-jdk-headless maven file
  python3 -m venv "$packing/venv"
  pip_install "$packing/venv" --constraint tests/requirements.txt scikit_build_core

  # So that a run which fails leaves the last whole set.
  local out=$packing/dist
  rm -rf "$out"
  mkdir -p "$out"
  for arch; do
    (
      use_toolchain "$arch"
      build_libraries
      build_batchite
      pack_for_one_architecture
    )
  done
  say "Packing the fixtures"
  pack_wheel wheel.cmake=false wheel.platlib=false
  pack_npm "$@"
  pack_jar "$@"
  (cd "$out" && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .)
  rm -rf "$dist"
  mv "$out" "$dist"
  say "Made in $dist:"
  ls -1sh "$dist"
}

write_licences() {
  local file
  cat LICENSE
  printf '\nThe program and the library also hold the following, under these terms.\n'
  for file in "$prefix"/licences/*.txt; do
    printf '\n======== %s ========\n\n' "$(basename "$file" .txt)"
    cat "$file"
  done
  printf '\n======== libstdc++ and libgcc ========\n\n'
  cat "$portable/tools-$arch/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION"
}

build_batchite() {
  local folder=$packing/$arch
  say "Building batchite for $arch"
  write_licences >"$packing/LICENSES.txt"
  cmake -B "$folder" "${toolchain[@]}" --log-level=WARNING -DBATCHITE_BUILD_TESTS=OFF \
    -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_INSTALL_LIBDIR=lib \
    -DBATCHITE_LICENSE="$packing/LICENSES.txt" >/dev/null
  cmake --build "$folder" --parallel "$cores"
}

pack_for_one_architecture() {
  local name=batchite-$version-linux-$arch
  local tree=$packing/$name
  say "Packing for $arch"
  rm -rf "$tree"
  cmake --install "$packing/$arch" --prefix "$tree" --strip >/dev/null
  cp "$packing/LICENSES.txt" "$out"
  cp "$tree/bin/batchite" "$out/batchite-linux-${debian_arch[$arch]}"
  [[ $arch != "$native_arch" ]] || ln "$out/batchite-linux-${debian_arch[$arch]}" "$out/batchite"

  tar --create --gzip --file "$out/$name.tar.gz" --directory "$packing" \
    --sort name --owner 0 --group 0 "$name"
  pack_wheel "cmake.define.BATCHITE_PREFIX=$tree" \
    "wheel.tags=py3-none-manylinux_${oldest_glibc/./_}_$arch"
  cpack --config "$packing/$arch/CPackConfig.cmake" -B "$packing/$arch/deb" \
    -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF -D CPACK_DEBIAN_PACKAGE_DEPENDS="libc6 (>= $oldest_glibc)" \
    -D CPACK_DEBIAN_PACKAGE_ARCHITECTURE="${debian_arch[$arch]}" >/dev/null
  mv "$packing/$arch"/deb/*.deb "$out"
}

# pack_wheel SETTING...
pack_wheel() {
  CXX=${cross:+${cross}g++} "$packing/venv/bin/pip" wheel . --quiet --disable-pip-version-check \
    --no-build-isolation --no-deps --wheel-dir "$out" "${@/#/--config-settings=}"
}

# The npm package and the jar each hold the programs of all the architectures.
pack_npm() {
  local arch folder=$packing/node
  rm -rf "$folder"/{dist,src}
  mkdir -p "$folder"
  cp -r fixtures/node/{batchite.sh,package.json,src,tsconfig.json} "$out/LICENSES.txt" "$folder"
  for arch; do
    install -D "$out/batchite-linux-${debian_arch[$arch]}" "$folder/dist/linux-$arch/batchite"
  done
  (
    cd "$folder" || exit
    npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
    node_modules/.bin/tsc
    npm pack --silent --ignore-scripts --pack-destination "$out" >/dev/null
  )
}

pack_jar() {
  local arch folder=$packing/java
  local resources=$folder/src/main/resources
  rm -rf "$folder"
  mkdir -p "$folder"
  cp -r fixtures/java/{pom.xml,src} "$folder"
  install -D -m 644 "$out/LICENSES.txt" "$resources/META-INF/LICENSES.txt"
  for arch; do
    install -D "$out/batchite-linux-${debian_arch[$arch]}" \
      "$resources/batchite/Linux-${java_arch[$arch]}/batchite"
  done
  mvn --batch-mode --quiet --file "$folder" -Dmaven.antrun.skip package
  mv "$folder"/target/*.jar "$out"
}
