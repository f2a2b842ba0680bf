"""The C++ tests with the newest compilers and libraries, and on Arm. The builds are kept."""

import os
import subprocess

import pytest

from packages.parts import ARCH, PORTABLE, run_task, sysroot_of, with_pool_and_job
from support import Server
from support.needs import need
from support.outside import ROOT, run

pytestmark = [pytest.mark.long, pytest.mark.skipif(ARCH != "x86_64", reason="needs x86_64")]

NEWEST = PORTABLE / "newest"
TRIPLE = "x86_64-conda-linux-gnu"
# Has the kernel give Arm programs to qemu, for this command and its children alone.
UNDER_QEMU = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    """mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
       cat /usr/lib/binfmt.d/qemu-aarch64.conf > /proc/sys/fs/binfmt_misc/register && exec "$@" """,
    "sh",
]


def build(name, tools, *settings, link_flags=""):
    """Unoptimised, with warnings as errors."""
    if not (tools / "installed").exists():
        pytest.skip(f"needs {tools}, which ./dev test-long installs with micromamba")
    folder, cmake = ROOT / "build/toolchains" / name, tools / "bin/cmake"
    usual = ["-GNinja", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"]
    run(cmake, "-S", ROOT, "-B", folder, *usual, *settings, env={"LDFLAGS": link_flags})
    run(cmake, "--build", folder, "--parallel", str(os.cpu_count()))
    return folder


@pytest.mark.parametrize("compiler", [f"{TRIPLE}-g++", "clang++"])
def test_the_newest_toolchain(compiler):
    settings = [f"-DCMAKE_CXX_COMPILER={NEWEST}/bin/{compiler}", f"-DCMAKE_PREFIX_PATH={NEWEST}"]
    # GNU libiconv is among those libraries, and its header hides the C library's.
    folder = build(compiler, NEWEST, *settings, "-DIconv_IS_BUILT_IN=OFF")
    run(NEWEST / "bin/ctest", "--test-dir", folder, "--output-on-failure")


@pytest.fixture(scope="module")
def arm_build():
    need("qemu-aarch64-static")
    if subprocess.run([*UNDER_QEMU, "true"]).returncode != 0:
        pytest.skip("needs binfmt_misc in a user namespace, which is from Linux 6.7")
    settings = [f"-DPORTABLE_DIR={PORTABLE}", "-DPORTABLE_ARCH=aarch64"]
    toolchain = ["--toolchain", ROOT / "cmake/portable.cmake"]
    # The supervisor starts with no variables, so qemu cannot be told where the C library is.
    glibc = sysroot_of("aarch64") / "lib64"
    flags = f"-Wl,--dynamic-linker={glibc}/ld-linux-aarch64.so.1,-rpath={glibc}"
    return build("aarch64", PORTABLE / "tools-aarch64", *toolchain, *settings, link_flags=flags)


@pytest.mark.parametrize("part", ["scheduler", "api", "hpc", "emulator"])
def test_the_cxx_tests_on_arm(arm_build, part):
    # qemu lacks what keeps a node's processes apart, such as Landlock and namespaces.
    run(*UNDER_QEMU, arm_build / f"bin/{part}_tests", "~[isolated]", env={"BATCHITE_SEEDS": "1"})


def test_a_real_task_on_arm(arm_build, tmp_path):
    config = with_pool_and_job(nodes="host")
    server = Server(arm_build / "bin/batchite", tmp_path, config=config, launcher=UNDER_QEMU)
    try:
        info, output = run_task(server, "echo Hello")
        assert output == "Hello\n", info
    finally:
        server.stop()
