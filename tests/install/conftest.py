"""batchite as a user has it: installed, and packed from the build that is already there."""

import sys

import pytest

from support.outside import ROOT, copy_checkout, run


@pytest.fixture(scope="session")
def prefix(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", program.parents[1], "--prefix", folder / "first", "--strip")
    # Nothing in it may depend on where it was put.
    return (folder / "first").rename(folder / "prefix")


@pytest.fixture(scope="session")
def wheel(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = {"cmake.define.BATCHITE_PREFIX": str(prefix)}
    build = f"from scikit_build_core.build import *; build_wheel({str(folder)!r}, {settings})"
    run(sys.executable, "-c", build, cwd=ROOT)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def pip_install(tmp_path_factory):
    """Makes an environment that holds only what it is given, and returns its folder."""

    def install(*arguments):
        folder = tmp_path_factory.mktemp("venv")
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *arguments)
        return folder

    return install


@pytest.fixture(scope="session")
def venv(pip_install, wheel):
    return pip_install("--no-index", wheel)


@pytest.fixture
def repository(tmp_path):
    """A git repository of the working tree."""
    folder = tmp_path / "repository"
    copy_checkout(folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *identity, "commit", "--no-gpg-sign", "--message", "All", cwd=folder)
    return folder
