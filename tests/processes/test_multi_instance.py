"""Multi-instance tasks with real commands, and with Open MPI."""

import re
import subprocess
import sys
from pathlib import Path

from processes.real import Sleepers, on_nodes
from support import offline
from support.needs import need

EXAMPLE = Path(__file__).parents[2] / "fixtures/examples/mpi/run_mpi.py"


def subtasks(batch):
    return batch.items("/jobs/j/tasks/t/subtasksinfo")


def file_of(subtask, name):
    info = subtask["nodeInfo"]
    return f"/pools/p/nodes/{info['nodeId']}/files/{info['taskRootDirectory']}/{name}"


def test_open_mpi_runs_a_rank_on_each_node(program, kind):
    need("mpicc", "mpirun")
    command = ["timeout", "120", program, "exec", "--nodes", kind, "--", sys.executable, EXAMPLE]
    result = subprocess.run([*offline.prefix(), *command], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    nodes = dict(re.findall(r"instance (\d) was on (\w+)", result.stdout))
    assert len(set(nodes.values())) == 2
    assert dict(re.findall(r"rank (\d) ran on (\w+)", result.stdout)) == nodes
    assert "pi is 3.14159265\n" in result.stdout


def test_every_node_coordinates_and_then_the_primary_runs(start):
    batch = start()
    shown = "$AZ_BATCH_HOST_LIST $AZ_BATCH_NODE_LIST $AZ_BATCH_MASTER_NODE $CCP_NODES"
    coordination = "echo $AZ_BATCH_IS_CURRENT_NODE_MASTER; touch $AZ_BATCH_TASK_SHARED_DIR/left"
    batch.run(on_nodes(2, coordination, f'test -f ../left && echo "{shown}"'), nodes=2)
    assert batch.output().splitlines() == [
        "true",
        "127.0.0.4,127.0.0.5 127.0.0.4;127.0.0.5 127.0.0.4:6000 2 127.0.0.4 2 127.0.0.5 2",
    ]
    [subtask] = subtasks(batch)
    assert (subtask["id"], subtask["state"], subtask["result"]) == (1, "completed", "success")
    assert batch.text(file_of(subtask, "stdout.txt")) == "false\n"
    assert batch.get(f"/pools/p/nodes/{subtask['nodeInfo']['nodeId']}")["ipAddress"] == "10.0.0.5"

    batch.ok("DELETE", "/jobs/j/tasks/t")
    assert batch.call("GET", file_of(subtask, "stdout.txt")).status == 404


def test_a_failed_subtask_fails_the_task(start):
    batch = start()
    coordination = "$AZ_BATCH_IS_CURRENT_NODE_MASTER && sleep 600; exit 7"
    batch.run(on_nodes(2, coordination, "echo ran"), nodes=2)
    assert batch.finished()["exitCode"] == 7
    assert batch.text("/jobs/j/tasks/t/files/stdout.txt") == ""
    [subtask] = subtasks(batch)
    assert (subtask["exitCode"], subtask["failureInfo"]["code"]) == (7, "FailureExitCode")


def test_what_coordination_leaves_running_lives_until_the_task_ends(start, kind):
    batch, sleepers = start(nodes=kind), Sleepers()
    batch.run(on_nodes(2, sleepers.two, "echo begun; sleep 600"), nodes=2)
    batch.printed(1)
    [subtask] = subtasks(batch)
    assert subtask["state"] == "running"
    assert "exitCode" not in subtask
    sleepers.await_count(4)
    batch.post("/jobs/j/tasks/t/terminate")
    sleepers.await_count(0)


def test_ssh_runs_a_command_on_another_node(start, kind):
    batch = start(nodes=kind)
    remote = """'cat mine; echo "$ODD"; cat; exit 3'"""
    command = f"echo in | ssh -x -o BatchMode=yes me@127.0.0.5 -p 22 {remote}; echo $?"
    odd = [{"name": "ODD", "value": "it's `a`  b"}, {"name": "not a name", "value": ""}]
    batch.run(
        on_nodes(2, "echo $AZ_BATCH_NODE_ID >mine", command, environmentSettings=odd), nodes=2
    )
    lines = batch.output().splitlines()
    assert lines == [subtasks(batch)[0]["nodeInfo"]["nodeId"], "it's `a`  b", "in", "3"]
    assert [notice["record"] for notice in batch.server.notices("SshProvided")] == ["pool p"]


def test_ssh_to_any_other_host_is_the_real_one(start, tmp_path, monkeypatch):
    (tmp_path / "ssh").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    batch = start()
    batch.run(on_nodes(1, "true", "ssh -p 2 elsewhere.invalid ls"))
    assert batch.output() == "-p 2 elsewhere.invalid ls\n"
    assert subtasks(batch) == []
