"""What the tests of real processes have in common."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from wire.batch import Batch, job, pool, task


def _can_isolate():
    trial = ["bwrap", "--unshare-user", "--ro-bind", "/", "/", "true"]
    return shutil.which("bwrap") and subprocess.run(trial, capture_output=True).returncode == 0


needs_bubblewrap = pytest.mark.skipif(
    not _can_isolate(), reason="needs bubblewrap, and a system that lets it make user namespaces"
)
plain_and_isolated = pytest.mark.parametrize(
    "isolate", [False, pytest.param(True, marks=needs_bubblewrap)]
)

# Prints the ids of a child, and of an orphan in a session of its own.
SPAWN_TWO = "sleep 600 & echo $!; (setsid sleep 600 & echo $!);"


def sh(script):
    return shlex.join(["/bin/sh", "-c", script])


def on_nodes(count, coordination, command, **members):
    settings = {"numberOfInstances": count, "coordinationCommandLine": sh(coordination)}
    return task(command=sh(command), multiInstanceSettings=settings, **members)


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class RealBatch(Batch):
    def run(self, *tasks, nodes=1, **pool_members):
        """Makes pool `p`, whose nodes communicate, and job `j` with these tasks."""
        self.post("/pools", pool(nodes=nodes, enableInterNodeCommunication=True, **pool_members))
        self.post("/jobs", job())
        self.add(*tasks)

    def add(self, *tasks):
        for body in tasks:
            self.post("/jobs/j/tasks", body)

    def text(self, path):
        response = self.call("GET", path)
        return response.content.decode() if response.status == 200 else ""

    def output(self, id="t"):
        """Standard output of a task that must succeed."""
        info = self.finished(id)
        assert info["result"] == "success", (
            info,
            self.text(f"/jobs/j/tasks/{id}/files/stderr.txt"),
        )
        return self.text(f"/jobs/j/tasks/{id}/files/stdout.txt")

    def failure(self, id="t"):
        """The code and the explanation of a task that must fail before its command runs."""
        info = self.finished(id)
        assert "exitCode" not in info
        return info["failureInfo"]["code"], info["failureInfo"]["details"][0]["value"]

    def printed(self, count, path="/jobs/j/tasks/t/files/stdout.txt"):
        """The lines of a file, once it has that many."""
        self.server.wait_until(lambda: self.text(path).count("\n") == count)
        return self.text(path).splitlines()

    def await_end(self, processes):
        self.server.wait_until(lambda: not any(map(is_running, processes)))
