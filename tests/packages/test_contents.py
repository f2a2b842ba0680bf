"""What the files in build/dist hold, need and export."""

import re
import tarfile
import zipfile

import pytest

from install.test_cmake import build_and_test_example
from packages.parts import ARCH, only
from support.outside import ROOT, run, tools_of

pytestmark = pytest.mark.long

PARTS_OF_GLIBC = r"lib(c|dl|m|pthread|rt)\.so\.\d|ld-linux.*"


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    run("tar", "--extract", "--file", only(dist, f"*-{ARCH}.tar.gz"), "--directory", folder)
    return only(folder, "batchite-*")


def assert_needs_only_glibc_2_28(file):
    dynamic = run("readelf", "--dynamic", "--version-info", "--wide", file)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert [name for name in needed if not re.fullmatch(PARTS_OF_GLIBC, name)] == []
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic))) <= 28
    assert not re.search(r"\(R(UN)?PATH\)", dynamic)


def test_the_checksums_cover_every_file(dist):
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=dist).replace(": OK", "").split()
    assert {*checked, "SHA256SUMS"} == {file.name for file in dist.iterdir()}


def test_the_program_is_under_20_mib(dist):
    assert (dist / "batchite").stat().st_size < 20 * 2**20


def test_the_programs_and_the_library_need_only_an_old_glibc(dist, unpacked):
    for file in [*dist.glob("batchite-linux-*"), unpacked / "lib/libbatchite.so"]:
        assert_needs_only_glibc_2_28(file)


def test_so_do_the_supervisor_and_the_resolver_inside(dist, tmp_path):
    program = (dist / "batchite").read_bytes()
    _, *inside = (found.start() for found in re.finditer(b"\x7fELF\x02\x01\x01", program))
    assert len(inside) == 2
    for start in inside:
        (tmp_path / "part").write_bytes(program[start:])
        assert_needs_only_glibc_2_28(tmp_path / "part")


def test_the_library_exports_only_its_own_names(unpacked):
    library = unpacked / "lib/libbatchite.so"
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert exported
    assert [name for name in exported if not name.startswith("batchite_")] == []


def test_auditwheel_agrees_with_the_wheels_tag(dist):
    auditwheel = tools_of("auditwheel", "auditwheel==6.4.2") / "auditwheel"
    wheel = only(dist, f"*-py3-none-manylinux_2_28_{ARCH}.whl")
    verdict = " ".join(run(auditwheel, "show", wheel).split())
    assert f'consistent with the following platform tag: "manylinux_2_28_{ARCH}"' in verdict


def test_each_package_holds_the_licences(dist, unpacked, tmp_path):
    licences = (dist / "LICENSES.txt").read_bytes()
    pinned = (ROOT / "scripts/package/sources.txt").read_text()
    for name in set(re.findall(r"^\w+", pinned, re.MULTILINE)) - {"catch2"}:
        assert f"{name} ========".encode() in licences

    run("dpkg-deb", "--extract", next(dist.glob("*.deb")), tmp_path)
    for prefix in (unpacked, tmp_path / "usr"):
        assert (prefix / "share/doc/batchite/copyright").read_bytes() == licences
    for path in [*dist.glob("*manylinux*.whl"), only(dist, "*.jar")]:
        with zipfile.ZipFile(path) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("/LICENSES.txt"))
            assert archive.read(name) == licences
    with tarfile.open(only(dist, "*.tgz")) as archive:
        assert archive.extractfile("package/LICENSES.txt").read() == licences


def test_find_package_finds_the_tar_files_library(unpacked, tmp_path):
    build_and_test_example(tmp_path, f"-DCMAKE_PREFIX_PATH={unpacked}")


def test_errors_reach_a_program_with_another_cxx_library(unpacked, tmp_path):
    source = ROOT / "tests/packages/programs/catching.cpp"
    library = [f"-L{unpacked}/lib", f"-Wl,-rpath,{unpacked}/lib", "-lbatchite"]
    flags = ["-std=c++17", "-fsanitize=address", f"-I{unpacked}/include"]
    run("g++", *flags, source, *library, "-o", tmp_path / "catching")
    run(tmp_path / "catching", env={"ASAN_OPTIONS": "detect_leaks=0"})
