"""What the tests of the packages share."""

import json
import platform

from support.outside import ROOT

ARCH = platform.machine()
PORTABLE = (ROOT / "build/portable").resolve()


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def sysroot_of(arch):
    """The folder with the glibc 2.28 that the packages are built against."""
    return PORTABLE / f"tools-{arch}/{arch}-conda-linux-gnu/sysroot"


def with_pool_and_job(**options):
    """Options that start an emulator with the pool `p` and the job `j`."""
    return json.loads((ROOT / "fixtures/examples/cmake/batchite.json").read_text()) | options


def run_task(client, command, id="t", **members):
    """Returns how a task of job `j` ended, and its output."""
    added = client.call("POST", "/jobs/j/tasks", {"id": id, "commandLine": command, **members})
    assert added.status == 201, added.content
    assert client.control("POST", "/_batchite/wait", {"timeout": "PT50S"}).status < 300
    info = client.call("GET", f"/jobs/j/tasks/{id}").json["executionInfo"]
    return info, client.call("GET", f"/jobs/j/tasks/{id}/files/stdout.txt").content.decode()
