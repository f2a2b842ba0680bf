"""Saving and restoring the whole state."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from management.wire import Arm
from store.world import LAB, REAL, populate, view
from wire.batch import job, pool, task, values


@pytest.fixture
def file(tmp_path):
    return tmp_path / "demo.snapshot"


def call(batch, action, file):
    return batch.server.control("POST", f"/_batchite/snapshot/{action}", {"file": str(file)})


def succeed(batch, action, file):
    answer = call(batch, action, file)
    assert answer.status == 200, answer.content


@pytest.mark.parametrize("options", [{}, {"data": None}], ids=["data", "memory"])
def test_a_restore_undoes_all_that_followed_the_save(start, restart, file, options):
    batch = start(**options)
    populate(batch)
    saved = view(batch)
    succeed(batch, "save", file)
    batch.ok("DELETE", "/jobs/j")
    batch.post("/jobs", job("later"))
    Arm(batch.server).ok("DELETE", LAB)
    batch.advance("P2D")

    succeed(batch, "restore", file)

    assert view(batch) == saved
    if not options:
        assert view(restart(batch)) == saved


def test_an_emulator_starts_from_one_and_resets_to_it(start, restart, file):
    first = start(data=None)
    populate(first)
    saved = view(first)
    succeed(first, "save", file)

    batch = start(snapshot=str(file), startTime=None)
    assert view(batch) == saved
    batch.post("/jobs", job("later"))
    batch = restart(batch, snapshot=str(file))
    assert "later" in batch.ids("/jobs")
    file.unlink()
    batch.reset()
    assert view(batch) == saved


def test_real_files_come_back_and_running_tasks_start_again(start, file):
    first = start(data=None, **REAL)
    first.submit(
        task("done", r"sh -c 'cp /bin/true $AZ_BATCH_NODE_SHARED_DIR; printf \\377\\0 > bytes'"),
        task("t", "sleep 600"),
    )
    first.finished("done")
    first.server.wait_until(lambda: first.state("/jobs/j/tasks/t") == "running")
    written = first.ok("GET", "/jobs/j/tasks/done/files/wd/bytes").content
    succeed(first, "save", file)

    batch = start(data=None, snapshot=str(file), **REAL)

    assert batch.ok("GET", "/jobs/j/tasks/done/files/wd/bytes").content == written != b""
    assert batch.get("/jobs/j/tasks/t")["executionInfo"]["requeueCount"] == 1
    batch.post("/jobs/j/tasks/t/terminate")
    batch.post("/jobs/j/tasks", task("shared", "sh -c $AZ_BATCH_NODE_SHARED_DIR/true"))
    assert batch.finished("shared")["exitCode"] == 0


def test_a_first_start_that_is_cut_short_can_be_repeated(start, program, folder, file):
    first = start(data=None, rules=[{"stdout": "x" * 500_000}])
    first.submit(task())
    first.advance("PT1S")
    succeed(first, "save", file)

    # There is room for an empty database, but not for the task's output.
    limited = ["prlimit", "--fsize=400000", program, "exec", "--tasks", "simulated"]
    command = [*limited, "--data", folder, "--snapshot", file, "--", "true"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 1
    assert any((folder / "nodes").iterdir())

    batch = start(snapshot=str(file))
    assert len(batch.ok("GET", "/jobs/j/tasks/t/files/stdout.txt").content) == 500_000


@pytest.mark.parametrize(
    ("nodes", "whole"), [("machine", b"/mnt/batch/tasks/shared/lib"), ("host", b"lib")]
)
def test_links_come_back_as_links(start, file, nodes, whole):
    first = start(data=None, nodes=nodes, **REAL)
    make = "mkdir lib; echo in > lib/a; ln -s lib near; ln -s $PWD/lib whole; ln -s /bin/cat off"
    first.submit(task(command=f"sh -c 'cd $AZ_BATCH_NODE_SHARED_DIR; {make}'"))
    assert first.finished()["exitCode"] == 0
    succeed(first, "save", file)
    first.server.stop()

    batch = start(data=None, snapshot=str(file), nodes=nodes, **REAL)

    use = "cd $AZ_BATCH_NODE_SHARED_DIR; ./off near/a whole/a; readlink near whole off"
    batch.post("/jobs/j/tasks", task("use", f"sh -c '{use}'"))
    batch.finished("use")
    output = batch.ok("GET", "/jobs/j/tasks/use/files/stdout.txt").content
    assert output.split() == [b"in", b"in", b"lib", whole, b"/bin/cat"]


def test_a_bad_file_is_refused_and_nothing_changes(start, file, tmp_path):
    batch = start(data=None)
    batch.submit(task())
    succeed(batch, "save", file)
    damaged, notes = tmp_path / "damaged", tmp_path / "notes.txt"
    damaged.write_bytes(file.read_bytes().replace(b"/bin/true", b"/bin/tree"))
    notes.write_text("mine")
    orphaned = shutil.copy(file, tmp_path / "orphaned")
    with closing(sqlite3.connect(orphaned)) as connection, connection:
        connection.execute("DELETE FROM records WHERE kind = 'job'")
    before = batch.everything(), sorted(tmp_path.iterdir())

    for action, path, cause in [
        ("restore", damaged, f"{damaged} is damaged"),
        ("restore", orphaned, "the task 't' cannot be read"),
        ("restore", notes, f"{notes} is not a snapshot"),
        ("restore", tmp_path / "none", "No such file"),
        ("restore", tmp_path, "is not a file"),
        ("restore", "relative", "an absolute path"),
        ("save", notes, "exists and is not a snapshot"),
        ("save", tmp_path / "none/file", "none/file: No such file"),
    ]:
        answer = call(batch, action, path)
        assert answer.status == 400
        assert cause in values(answer)["Reason"]
    assert (batch.everything(), sorted(tmp_path.iterdir())) == before
    assert notes.read_text() == "mine"
    with pytest.raises(RuntimeError, match="option account set to batchite, not other"):
        start(snapshot=str(file), account="other")


def test_a_reset_that_fails_leaves_no_half_of_a_state(start, file):
    first = start(data=None)
    first.submit(task())
    succeed(first, "save", file)
    batch = start(data=None, snapshot=str(file))
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("DELETE FROM records WHERE kind = 'job'")

    answer = batch.server.control("POST", "/_batchite/reset")

    assert (answer.status, batch.ids("/pools")) == (500, [])
    assert f"{file} is damaged" in values(answer)["Reason"]


def test_the_commands(start, program, file):
    batch = start(data=None)
    env = os.environ | {
        "BATCHITE_ENDPOINT": batch.server.endpoint,
        "AZURE_BATCH_ACCESS_KEY": batch.server.key,
    }

    def run(action):
        command = [program, "snapshot", action, file.name]
        return subprocess.check_output(command, cwd=file.parent, env=env, text=True)

    assert run("save") == run("save") == "saved the state at 2030-01-01T00:00:00Z\n"
    batch.post("/jobs", job())
    assert run("restore") == "restored the state at 2030-01-01T00:00:00Z\n"
    assert batch.ids("/jobs") == []
    assert file.stat().st_mode & 0o077 == 0

    batch.post("/jobs", job())
    batch.advance("PT1H")
    assert subprocess.check_output([program, "reset"], env=env) == b"2030-01-01T00:00:00Z\n"
    assert batch.ids("/jobs") == []


def test_a_restore_leaves_the_seeded_history_as_it_was(start, file):
    def node_ids(*actions):
        batch = start(data=None, timing="realistic")
        for name in "later-in-order", "earlier-in-order":
            batch.post("/pools", pool(name, 1))
        for action in actions:
            succeed(batch, action, file)
        batch.advance("PT5M")
        return [node["id"] for node in batch.items("/pools/later-in-order/nodes")]

    assert len(node_ids()) == 1
    assert node_ids("save", "restore") == node_ids()
