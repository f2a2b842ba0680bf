"""Commits that fail, on a small file system or under a limit on the size of files."""

import json
import resource
import select
import shlex
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from management.wire import Arm
from store.world import LAB, REAL, STILL
from support import Server
from support.raw import Wire, unsigned
from wire.batch import Batch, job, outcome, task, values


@pytest.fixture
def disk_mib():
    return 1


@pytest.fixture
def small_disk(program, tmp_path, folder, disk_mib):
    """An emulator with its data on a small tmpfs that only it has, and the way in to that."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    mount = f"mount -t tmpfs -o size={disk_mib}m tmpfs {shlex.quote(str(folder))}"
    folder.mkdir()
    if subprocess.run([*private, "sh", "-c", mount], check=False).returncode != 0:
        pytest.skip("needs a mount namespace of its own")
    script = shlex.join([*private, "sh", "-c", f'{mount} && exec "$0" "$@"', str(program)])
    launcher = tmp_path / "launcher"
    launcher.write_text(f'#!/bin/sh\nexec {script} "$@"\n')
    launcher.chmod(0o755)
    server = Server(launcher, tmp_path, config=STILL | {"data": str(folder), "tasks": "process"})
    yield Batch(server), Path(f"/proc/{server.process.pid}/root{folder}")
    server.stop()


def limit_files(batch, size):
    resource.prlimit(
        batch.server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
    )


def add_until_refused(batch, size):
    """The ids of the tasks that were added, and the answer that refused the next."""
    ids = [f"t{number:03}" for number in range(400)]
    for count, name in enumerate(ids):
        answer = batch.call("POST", "/jobs/j/tasks", task(name, "x" * size))
        if answer.status != 201:
            return ids[:count], answer
    raise AssertionError("no task was refused")


def test_a_full_disk_refuses_writes_until_there_is_room(small_disk):
    batch, inside = small_disk
    batch.post("/jobs", job())
    (inside / "ballast").write_bytes(bytes(600_000))

    added, answer = add_until_refused(batch, 20_000)
    assert added
    assert outcome(answer) == "500 InternalError"
    assert "disk is full" in values(answer)["Reason"]
    assert batch.ids("/jobs/j/tasks") == added
    assert batch.call("POST", "/jobs/j/tasks", task("big", "x" * 90_000)).status == 500

    (inside / "ballast").unlink()
    batch.post("/jobs/j/tasks", task("big", "x" * 90_000))
    assert batch.ids("/jobs/j/tasks") == ["big", *added]


def test_nothing_is_lost_when_the_log_cannot_be_copied_into_the_database(start, restart, folder):
    batch = start(logLevel="off")
    batch.post("/jobs", job())
    # The log is copied at 4 MiB. The first copy fits, and the second only in part.
    limit_files(batch, 6 * 2**20)

    added, answer = add_until_refused(batch, 50_000)

    assert outcome(answer) == "500 InternalError"
    assert (folder / "state.db").stat().st_size > 5 * 2**20
    assert restart(batch).ids("/jobs/j/tasks?$select=id") == added


def test_a_task_that_fills_the_disk_can_be_deleted(small_disk):
    batch, inside = small_disk
    batch.submit(task("greedy", "head -c 5M /dev/zero"))
    batch.server.wait_until(lambda: batch.state(batch.node()) == "unusable")

    batch.ok("DELETE", "/jobs/j/tasks/greedy")
    batch.server.wait_until(lambda: shutil.disk_usage(inside).free > 500_000)
    batch.post(f"{batch.node()}/reboot")
    batch.post("/jobs/j/tasks", task())
    assert batch.finished()["exitCode"] == 0


def test_the_cause_of_the_standstill_is_told(start):
    batch = start(logLevel="off")
    batch.submit(task())
    limit_files(batch, 0)
    assert batch.call("POST", "/jobs", job("lost")).status == 500

    control = batch.server.control
    cause = control("GET", "/_batchite/status").json["stopped"]
    assert cause.startswith("Nothing moves until the state can be saved again: ")
    assert cause.endswith("state.db: disk I/O error")
    assert values(control("GET", "/_batchite/why?job=j"))["Reason"] == cause
    assert values(control("POST", "/_batchite/wait", {"timeout": "PT0S"}))["Reason"] == cause
    assert control("GET", "/_batchite/health").status == 503

    limit_files(batch, resource.RLIM_INFINITY)
    batch.server.wait_until(lambda: control("GET", "/_batchite/health").status == 200)
    assert "stopped" not in control("GET", "/_batchite/status").json


def test_a_file_outlasts_a_deletion_that_is_refused(start):
    batch = start(logLevel="off", auth="none")
    batch.submit(task())
    batch.advance("PT1S")
    path = "/jobs/j/tasks/t/files/stdout.txt"
    with closing(Wire(batch.server)) as adding, closing(Wire(batch.server)) as deleting:
        assert adding.still_serves() and deleting.still_serves()
        limit_files(batch, 0)
        # So that it reads both at once, and the deletion waits for the other's commit.
        with batch.server.paused():
            adding.send(unsigned("POST", "/jobs", json.dumps(job("lost")).encode()))
            deleting.send(unsigned("DELETE", path))
        assert adding.answer().status == 500
        deletion = deleting.answer().status
    assert (deletion, batch.call("GET", path).status) in [(500, 200), (200, 404)]


def test_memory_goes_back_to_the_disk_on_every_plane(start, restart, tmp_path):
    # Only there is the id that a task prints this machine's.
    batch = start(**REAL, logLevel="off", nodes="host")
    waiter = (
        f"sh -c 'echo $$ > {tmp_path}/pid.new; mv {tmp_path}/pid.new {tmp_path}/pid; sleep 600'"
    )
    batch.submit(task("done", "echo kept"), task("t", waiter))
    batch.server.wait_until((tmp_path / "pid").exists)
    process = Path("/proc") / (tmp_path / "pid").read_text().strip()
    (tmp_path / "pid").unlink()
    arm = Arm(batch.server)
    arm.ok("GET", LAB.rpartition("/")[0])
    limit_files(batch, 0)

    assert batch.call("DELETE", "/jobs/j/tasks/done").status == 500
    assert not process.exists()
    refused = arm("PUT", LAB, {"location": "eastus"})
    assert (refused.status, refused.json["error"]["code"]) == (500, "InternalServerError")
    for name, body in [("clock/advance", {"by": "PT1H"}), ("reset", None)]:
        assert batch.server.control("POST", f"/_batchite/{name}", body).status == 500
    assert batch.call("POST", "/jobs", job(id="not valid")).status == 400

    assert batch.server.control("GET", "/_batchite/clock").json["now"] == STILL["startTime"]
    assert arm("GET", LAB).status == 404
    assert batch.state("/jobs/j/tasks/done") == "completed"
    assert batch.state("/jobs/j/tasks/t") == "active"
    assert not (tmp_path / "pid").exists()

    # No request is needed for it to go on.
    limit_files(batch, resource.RLIM_INFINITY)
    batch.server.wait_until((tmp_path / "pid").exists)
    assert batch.get("/jobs/j/tasks/t")["executionInfo"]["requeueCount"] == 1
    assert batch.ok("GET", "/jobs/j/tasks/done/files/stdout.txt").content == b"kept\n"
    assert restart(batch, **REAL).ids("/jobs/j/tasks") == ["done", "t"]


def test_a_delayed_answer_does_not_acknowledge_a_lost_write(start):
    batch = start(logLevel="off")
    batch.fault("latency", delay="PT0.3S", operation="Job_Add")
    limit_files(batch, 0)
    assert batch.call("POST", "/jobs", job()).status == 500
    limit_files(batch, resource.RLIM_INFINITY)
    assert batch.ids("/jobs") == []


def test_a_delayed_answer_stands_though_a_later_write_is_lost(start):
    batch = start(logLevel="off", auth="none")
    batch.fault("latency", delay="PT1S", operation="Job_Add")
    with closing(Wire(batch.server)) as slow:
        slow.send(unsigned("POST", "/jobs", json.dumps(job()).encode()))
        batch.server.wait_until(lambda: batch.ids("/jobs") == ["j"])
        limit_files(batch, 0)
        assert batch.call("POST", "/jobs/j/tasks", task()).status == 500
        if select.select([slow.socket], [], [], 0)[0]:
            pytest.skip("the machine was too slow to lose a write during the delay")
        assert slow.answer().status == 201


@pytest.mark.parametrize("disk_mib", [8])
def test_records_that_do_not_fit_give_their_room_back(small_disk, start, tmp_path):
    large, snapshot = start(data=None), {"file": str(tmp_path / "large.snapshot")}
    large.post("/jobs", job("large"))
    for number in range(200):
        large.post("/jobs/large/tasks", task(f"t{number}", "x" * 60_000))
    assert large.server.control("POST", "/_batchite/snapshot/save", snapshot).status == 200
    batch, inside = small_disk
    batch.post("/jobs", job())

    assert batch.server.control("POST", "/_batchite/snapshot/restore", snapshot).status == 500

    assert [one["id"] for one in batch.server.call("GET", "/jobs").json["value"]] == ["j"]
    assert shutil.disk_usage(inside).free > 3 * 2**20
