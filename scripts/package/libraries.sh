# shellcheck shell=bash disable=SC2154
# Builds the libraries of sources.txt as static ones, with only the parts that batchite calls.
# Each build_NAME runs in that library's unpacked source, and installs into $prefix.

sources=$PWD/scripts/package/sources.txt
# The pool drops a file once Debian has moved on, and this copy of it never does.
debian_snapshot=https://snapshot.debian.org/archive/debian/20261231T000000Z/
library_flags=(-O2 -DNDEBUG -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
  -fstack-protector-strong)

build_libraries() {
  local name
  # Each comes after those that it uses.
  for name in openssl zlib bzip2 xz expat sqlite curl libarchive boost fmt json cli11 date catch2; do
    build_library "$name"
  done
}

build_library() {
  local name=$1 path sum recipe archive work=$portable/work-$arch-$1
  read -r _ path sum < <(grep "^$name " "$sources")
  recipe=$(declare -f "build_$name" | sha256sum)
  recipe="$sum ${recipe%% *} $portable_gxx ${library_flags[*]}"
  holds "$prefix/built/$name" "$recipe" && return

  say "Building ${path##*/} for $arch"
  archive=$portable/downloads/${path##*/}
  download "pool/main/$path" "$sum" "$archive"
  rm -rf "$work"
  mkdir -p "$work" "$prefix"/{include,lib,licences,"built/$name"}
  tar --extract --file "$archive" --directory "$work" --strip-components 1 --no-same-owner
  # In the background, because `set -e` does not hold in a command whose result is tested.
  (cd "$work" && "build_$name") >"$work.log" 2>&1 &
  wait $! || fail "That failed; see $work.log"
  rm -r "$work" "$work.log"
  echo "$recipe" >"$prefix/built/$name/installed"
}

# download PATH SHA256 FILE: from this machine's Debian mirror if it has one, or from the snapshot.
download() {
  local path=$1 sum=$2 file=$3 mirror=''
  sha256sum --check --status <<<"$sum $file" 2>/dev/null && return
  mkdir -p "${file%/*}"
  if has apt-get; then
    update_package_lists
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  fi
  if [[ -z $mirror ]] ||
    ! /usr/lib/apt/apt-helper download-file "$mirror$path" "$file" &>/dev/null; then
    curl --fail --silent --show-error --location --output "$file" "$debian_snapshot$path"
  fi
  sha256sum --check --status <<<"$sum $file" || fail "$file has the wrong checksum"
}

keep_licence() { cat "${@:2}" >"$prefix/licences/$1.txt"; }

# archive_of NAME COMPILER_ARGUMENT...
archive_of() {
  "${cross}gcc" "${library_flags[@]}" -c "${@:2}"
  rm -f "$prefix/lib/lib$1.a"
  "${cross}ar" rcs "$prefix/lib/lib$1.a" ./*.o
}

install_with_cmake() {
  cmake -B _build "${toolchain[@]}" -DCMAKE_BUILD_TYPE=None -DCMAKE_POLICY_VERSION_MINIMUM=3.10 \
    -DCMAKE_C_FLAGS="${library_flags[*]}" -DCMAKE_CXX_FLAGS="${library_flags[*]}" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@"
  cmake --build _build --parallel "$cores" --target install
}

# It reads no openssl.cnf and loads no module: the system's were made for another OpenSSL.
build_openssl() {
  CC=${cross}gcc AR=${cross}ar RANLIB=${cross}ranlib CFLAGS=${library_flags[*]} \
    ./Configure "linux-$arch" --prefix=/ --libdir=lib --openssldir=/etc/ssl \
    no-{autoload-config,atexit,dso,engine,module,shared,apps,docs,tests,legacy,ui-console} \
    no-{cmp,cms,comp,ct,dgram,dtls,http,ocsp,psk,quic,rfc3779,srp,srtp,ts} \
    no-{argon2,aria,bf,blake2,camellia,cast,ec2m,gost,idea,md4,mdc2,ocb,rc2,rc4,rmd160} \
    no-{scrypt,seed,siphash,siv,slh-dsa,sm2,sm3,sm4,whirlpool}
  make --jobs "$cores" build_libs
  make DESTDIR="$prefix" install_dev
  keep_licence openssl LICENSE.txt
}

build_zlib() {
  archive_of z adler32.c compress.c crc32.c deflate.c inf{fast,late,trees}.c trees.c zutil.c
  cp zconf.h zlib.h "$prefix/include"
  keep_licence zlib LICENSE
}

# This and xz are for the zip files that 7-Zip and Python can make.
build_bzip2() {
  archive_of bz2 blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c
  cp bzlib.h "$prefix/include"
  keep_licence bzip2 LICENSE
}

# With CLMUL_CRC it asks about the processor at every start, which is slow in a virtual machine.
build_xz() {
  install_with_cmake -DXZ_{CLMUL_CRC,DOC,NLS,THREADS,TOOL_{LZMADEC,LZMAINFO,SCRIPTS,XZ,XZDEC}}=no
  keep_licence xz COPYING.0BSD
}

build_expat() {
  install_with_cmake -S expat -DEXPAT_{BUILD_{DOCS,EXAMPLES,TESTS,TOOLS},SHARED_LIBS}=OFF
  keep_licence expat expat/COPYING
}

build_sqlite() {
  # The library is one file, which tools that run on this machine put together.
  local native=$portable/tools-$native_arch/bin/$native_arch-conda-linux-gnu-gcc
  PATH=$PATH:${native%/*} CC=$native CC_FOR_BUILD=$native ./configure --disable-tcl
  make sqlite3.c
  archive_of sqlite3 sqlite3.c -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_DEFAULT_MEMSTATUS=0 \
    -DHAVE_FDATASYNC
  cp sqlite3.h "$prefix/include"
  keep_licence sqlite LICENSE.md
}

# The file of authorities differs between distributions, so batchite finds it when it runs.
build_curl() {
  install_with_cmake -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON \
    -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=/etc/ssl/certs \
    -D{BUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS},ENABLE_CURL_MANUAL,PICKY_COMPILER}=OFF \
    -D{CURL_{BROTLI,ZLIB,ZSTD},CURL_USE_{LIBPSL,LIBSSH2,PKGCONFIG},USE_{LIBIDN2,NGHTTP2}}=OFF \
    -DCURL_DISABLE_{ALTSVC,AWS,COOKIES,DOH,FORM_API,HSTS,MIME,NETRC,WEBSOCKETS}=ON \
    -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON
  keep_licence curl COPYING
}

build_libarchive() {
  install_with_cmake -DENABLE_{ACL,CAT,CPIO,EXPAT,LIBB2,LIBXML2,LZ4,OPENSSL,TAR,TEST,UNZIP}=OFF \
    -DENABLE_{PCRE2POSIX,PCREPOSIX,WERROR,XATTR,ZSTD}=OFF
  keep_licence libarchive COPYING
}

build_boost() {
  local folder files
  for folder in libs/*/include libs/numeric/*/include; do cp -r "$folder/boost" "$prefix/include"; done
  # One file compiles several times faster than its sixty parts.
  mapfile -t files < <(find libs/url/src -name '*.cpp' | sort)
  printf '#include "%s"\n' "${files[@]}" >url.cpp
  archive_of boost_url url.cpp -std=c++20 -DBOOST_URL_SOURCE -I"$prefix/include"
  mkdir -p "$prefix/lib/cmake/Boost"
  cp "${sources%/*}"/BoostConfig*.cmake "$prefix/lib/cmake/Boost"
  keep_licence boost LICENSE_1_0.txt
}

build_fmt() {
  install_with_cmake -DFMT_{DOC,TEST}=OFF
  keep_licence fmt LICENSE
}

build_json() {
  install_with_cmake -DJSON_BuildTests=OFF
  keep_licence nlohmann-json LICENSE.MIT
}

build_cli11() {
  install_with_cmake -DCLI11_BUILD_{DOCS,EXAMPLES,TESTS}=OFF
  keep_licence cli11 LICENSE
}

build_date() {
  install_with_cmake
  keep_licence date LICENSE.txt
}

build_catch2() {
  install_with_cmake -DCATCH_INSTALL_{DOCS,HELPERS}=OFF
}
