"""A project outside the checkout finds or fetches batchite, and runs tasks with it."""

import os
import re
import shutil

import pytest

from support.outside import ROOT, run

pytestmark = pytest.mark.unsanitized


def build_and_test_example(folder, *settings):
    project = shutil.copytree(ROOT / "fixtures/examples/cmake", folder / "project")
    run("cmake", "-G", "Ninja", "-S", project, "-B", folder / "build", *settings)
    run("cmake", "--build", folder / "build", "--parallel", str(os.cpu_count()))
    output = run("ctest", "--test-dir", folder / "build", "--verbose")
    assert "Hello from C\n" in output
    assert "Hello from C++\n" in output
    assert "0 tests failed out of 4" in output


def test_find_package(prefix, tmp_path):
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Boost", "fmt", "OpenSSL")]
    build_and_test_example(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *without)


def test_a_project_in_c_alone_needs_no_other_package(prefix, tmp_path):
    example = shutil.copytree(ROOT / "fixtures/examples/cmake", tmp_path / "project")
    (example / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(only_c C)
        set(CMAKE_DISABLE_FIND_PACKAGE_nlohmann_json ON)
        find_package(batchite REQUIRED)
        add_executable(from_c from_c.c)
        target_link_libraries(from_c batchite::c)
        """)
    strict = {"CFLAGS": "-std=c99 -Wall -Wextra -Wpedantic -Wstrict-prototypes -Werror"}
    run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=example, env=strict)
    run("cmake", "--build", example)
    assert run(example / "from_c", cwd=example) == "Hello from C\n"


def test_the_c_library_exports_its_header_and_nothing_else(prefix):
    (library,) = prefix.glob("lib*/libbatchite.so")
    header = (prefix / "include/batchite/batchite.h").read_text()
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert sorted(exported) == sorted(re.findall(r"(batchite_\w+)\(", header))


def test_nothing_installed_leads_back_to_the_checkout(prefix):
    for file in prefix.glob("lib*/cmake/batchite/*"):
        assert str(ROOT) not in file.read_text()
    for file in [prefix / "bin/batchite", *prefix.glob("lib*/*.so")]:
        assert str(ROOT) not in run("readelf", "--dynamic", file)


@pytest.mark.long
def test_fetch_content(repository, tmp_path):
    build_and_test_example(tmp_path, f"-DBATCHITE_GIT={repository.as_uri()}")
    built = tmp_path / "build/_deps/batchite-build"
    assert [file.name for file in (built / "bin").iterdir()] == ["batchite"]
    assert not (built / "tests").exists()
