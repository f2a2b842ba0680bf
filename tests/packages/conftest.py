"""What `./dev package` has made, and machines to try it on."""

import shutil

import pytest

from support.debian_root import Root, minimal_debian
from support.outside import ROOT, run


@pytest.fixture(scope="session")
def dist():
    folder = ROOT / "build/dist"
    if not (folder / "batchite").exists():
        pytest.skip("needs build/dist, from ./dev package")
    return folder


@pytest.fixture(scope="session")
def program(dist):
    return dist / "batchite"


@pytest.fixture
def debian(tmp_path):
    root = Root(tmp_path / "debian")
    root.folder.mkdir()
    run("tar", "--extract", "--file", minimal_debian(), "--directory", root.folder)
    for name in ("hosts", "resolv.conf"):
        shutil.copy(f"/etc/{name}", root.path("/etc"))
    yield root
    shutil.rmtree(root.folder)
