"""No process or folder outlives what it belongs to, and no more run than are allowed."""

import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path

import pytest

from processes.real import SPAWN_TWO, is_running, plain_and_isolated, sh
from support.waiting import wait_until
from wire.batch import task


@pytest.mark.parametrize(
    "request_",
    [
        ("POST", "/jobs/j/tasks/t/terminate"),
        ("POST", "/jobs/j/disable", {"disableTasks": "requeue"}),
        ("DELETE", "/jobs/j/tasks/t"),
    ],
)
def test_ending_a_task_ends_its_whole_tree(start, request_):
    batch = start()
    batch.run(task(command=sh(SPAWN_TWO + "echo $$; wait")))
    processes = batch.printed(3)
    assert all(map(is_running, processes))
    batch.ok(*request_)
    batch.await_end(processes)


def test_a_task_that_suspended_its_keeper_can_be_ended(start):
    batch = start()
    batch.run(task(command=sh("kill -STOP $PPID; echo $$; exec sleep 600")))
    processes = batch.printed(1)
    batch.post("/jobs/j/tasks/t/terminate")
    batch.await_end(processes)


@plain_and_isolated
def test_what_a_start_task_leaves_lives_until_its_node_goes(start, isolate):
    batch = start(isolate=isolate)
    batch.run(task(), startTask=task(None, sh(SPAWN_TWO)))
    batch.output()
    processes = batch.printed(2, f"{batch.node()}/files/startup/stdout.txt")
    assert all(map(is_running, processes))
    batch.post("/pools/p/resize", {"targetDedicatedNodes": 0})
    batch.await_end(processes)


@plain_and_isolated
def test_nothing_is_left_two_seconds_after_kill_9(start, isolate):
    batch = start(isolate=isolate)
    batch.run(task(command=sh(SPAWN_TWO + "echo $$; wait")))
    processes = batch.printed(3)
    batch.server.process.kill()
    killed = time.monotonic()
    batch.await_end(processes)
    assert time.monotonic() - killed < 2


@pytest.mark.parametrize("signal", ["terminate", "kill"])
def test_the_folders_go_with_the_emulator(start, signal):
    batch = start()
    batch.run(task(command="printenv AZ_BATCH_NODE_ROOT_DIR"))
    disks = Path(batch.output().strip()).parent
    assert disks.is_dir()
    getattr(batch.server.process, signal)()
    batch.server.wait_until(lambda: not disks.exists())


def test_kill_9_leaves_no_certificates_though_no_task_ran(program, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = "import os; print(os.listdir(os.environ['TMPDIR'])); os.kill(os.getppid(), 9)"
    command = [program, "exec", "--", sys.executable, "-uc", script]
    assert b"batchite-trust-" in subprocess.run(command, capture_output=True).stdout
    wait_until(lambda: not any(tmp_path.iterdir()))


def test_no_more_commands_run_than_the_limit(start, tmp_path):
    batch = start(maxProcesses=3)
    log, gate = tmp_path / "log", tmp_path / "gate"
    log.touch()
    script = f"echo + >>{log}; until [ -e {gate} ]; do sleep 0.01; done; echo - >>{log}"
    batch.run(*(task(str(n), sh(script)) for n in range(12)), nodes=12)
    wait_until(lambda: log.read_text().count("+") == 3)
    assert batch.state("/jobs/j/tasks/11") == "running"
    assert batch.ok("GET", "/jobs/j/tasks/11/files/stdout.txt").content == b""
    assert "maxProcesses" in batch.log()

    gate.touch()
    for n in range(12):
        batch.output(str(n))
    assert max(accumulate(1 if mark == "+" else -1 for mark in log.read_text().split())) == 3


@pytest.mark.parametrize("nodes", [100, pytest.param(1000, marks=pytest.mark.long)])
def test_many_nodes_stay_within_the_limit(start, nodes):
    batch = start(maxProcesses=20)
    batch.submit(nodes=nodes)
    for hundred in range(0, nodes, 100):
        tasks = [task(str(hundred + n), sh("echo $PPID; exec sleep 600")) for n in range(100)]
        batch.post("/jobs/j/addtaskcollection", {"value": tasks})
    [keeper] = batch.printed(1, "/jobs/j/tasks/19/files/stdout.txt")
    assert batch.get("/jobs/j/taskcounts")["taskCounts"]["running"] == nodes
    assert batch.ok("GET", f"/jobs/j/tasks/{nodes - 1}/files/stdout.txt").content == b""
    keepers = children_of(parent_of(keeper))
    assert len(keepers) == 20
    batch.ok("DELETE", "/jobs/j")
    batch.await_end(keepers)


def parent_of(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1]
    except (FileNotFoundError, ProcessLookupError):
        return None


def children_of(parent):
    return [path.name for path in Path("/proc").glob("[0-9]*") if parent_of(path.name) == parent]
