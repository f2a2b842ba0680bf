# The toolchain file of `./dev package`: a current g++ that builds for glibc 2.28, and that finds
# only the static libraries which scripts/package/libraries.sh has built.
#
# PORTABLE_DIR holds all of those. PORTABLE_ARCH is x86_64 or aarch64.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PORTABLE_DIR PORTABLE_ARCH)
set(triple ${PORTABLE_ARCH}-conda-linux-gnu)
set(tools ${PORTABLE_DIR}/tools-${PORTABLE_ARCH})

if(NOT PORTABLE_ARCH STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${PORTABLE_ARCH})
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${PORTABLE_ARCH}-static -L ${tools}/${triple}/sysroot)
endif()

set(CMAKE_C_COMPILER ${tools}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/${triple}-g++)
# The kernel headers that come with that glibc predate Landlock and the new mount calls.
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
  ${PORTABLE_DIR}/kernel-${PORTABLE_ARCH}/${triple}/sysroot/usr/include)

set(CMAKE_FIND_ROOT_PATH ${PORTABLE_DIR}/libraries-${PORTABLE_ARCH})
set(CMAKE_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)

foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "-ffunction-sections -fdata-sections -fstack-protector-strong")
endforeach()
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
    "-static-libstdc++ -static-libgcc -pthread -Wl,--gc-sections,--as-needed,-z,relro,-z,now")
endforeach()
# Relocating OpenSSL's tables would add a tenth to the program's start, and to its idle memory.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -no-pie")

# What the static libarchive needs, which CMake's module for it does not know.
set(libraries ${CMAKE_FIND_ROOT_PATH}/lib)
if(EXISTS ${libraries}/libarchive.a)
  set(CMAKE_CXX_STANDARD_LIBRARIES "${libraries}/libbz2.a ${libraries}/liblzma.a ${libraries}/libz.a")
endif()
