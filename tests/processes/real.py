"""What the tests of real processes have in common."""

import secrets
import shlex
from pathlib import Path

from support.outside import is_running
from support.waiting import wait_until
from wire.batch import Batch, job, pool, task


def sh(script):
    return shlex.join(["/bin/sh", "-c", script])


def on_nodes(count, coordination, command, **members):
    settings = {"numberOfInstances": count, "coordinationCommandLine": sh(coordination)}
    return task(command=sh(command), multiInstanceSettings=settings, **members)


class Sleepers:
    """Processes for a task to start. A machine has its own ids, so they go by command line."""

    def __init__(self):
        self.one = f"sleep 600.{secrets.randbelow(10**12)}"
        # A child, and an orphan in a session of its own.
        self.two = f"{self.one} & (setsid {self.one} &);"

    def running(self):
        """Their ids on this machine."""
        wanted = self.one.replace(" ", "\0") + "\0"
        ids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
        return [id for id in ids if _about(id, "cmdline") == wanted]

    def await_count(self, count):
        wait_until(lambda: len(self.running()) == count)


def _about(process, name):
    try:
        return Path(f"/proc/{process}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def parent_of(process):
    return int(_about(process, "stat").rpartition(")")[2].split()[1])


def await_end(processes):
    wait_until(lambda: not any(map(is_running, processes)))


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
