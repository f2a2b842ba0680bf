"""Folders that are refused, and one of the first format that must never be."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from management.wire import Arm
from store.world import BATCH_AI, OTHER, WORKSPACE
from wire.batch import LATER, Batch, job, task, values


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_sql(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(statement)


def truncate(database):
    database.write_bytes(database.read_bytes()[:-4096])


def change_a_letter(database):
    database.write_bytes(database.read_bytes().replace(b"/bin/true", b"/bin/tree"))


def replace_by_another(database):
    database.unlink()
    run_sql(database, "CREATE TABLE recipes(name)")


def test_a_second_emulator_is_refused(start, folder):
    batch = start()
    with pytest.raises(RuntimeError, match=f"with 1: .*{folder} is in use by another emulator"):
        start()
    batch.post("/jobs", job())


@pytest.mark.parametrize(
    ("spoil", "refusal"),
    [
        (lambda database: database.write_text("some notes\n" * 50), "is damaged"),
        (truncate, "is damaged"),
        (lambda database: database.write_text(""), "is damaged: it is empty"),
        (change_a_letter, "is damaged: the task 't' fails its checksum"),
        (lambda db: run_sql(db, "DELETE FROM records WHERE kind = 'job'"), "is damaged: the task"),
        (lambda database: run_sql(database, "DROP TABLE records"), "is damaged"),
        (lambda database: run_sql(database, "PRAGMA user_version = 3"), "is of a newer format, 3"),
        (replace_by_another, "is not a database of batchite's"),
    ],
)
def test_a_bad_database_is_named_and_left_untouched(start, folder, spoil, refusal):
    batch = start()
    batch.submit(task())
    batch.server.stop()
    spoil(folder / "state.db")
    before = contents(folder)

    with pytest.raises(RuntimeError, match=f"with 1: .*{folder}/state.db {refusal}"):
        start()
    assert contents(folder) == before


def test_a_refusal_leaves_the_log_of_a_killed_run_alone(start, restart, folder):
    batch = start()
    batch.submit(task())
    before = contents(folder)
    with pytest.raises(RuntimeError, match="option account set to batchite, not other"):
        restart(batch, account="other")
    assert contents(folder) == before

    (folder / "state.db").unlink()
    with pytest.raises(RuntimeError, match="only its write-ahead log is left"):
        start()


@pytest.mark.parametrize("lost", [["state.db-wal"], ["state.db-wal", "state.db"]])
def test_files_are_not_cleared_away_when_the_state_has_gone_missing(start, folder, lost):
    batch = start()
    batch.submit(task())
    batch.advance("PT1S")
    batch.server.process.kill()
    batch.server.process.wait()
    files = contents(folder / "nodes")
    for name in lost:
        (folder / name).rename(folder.parent / name)

    with pytest.raises(RuntimeError, match="holds nodes' files but no state"):
        start()

    assert contents(folder / "nodes") == files != {}
    for name in lost:
        (folder.parent / name).rename(folder / name)
    assert start().ids("/jobs/j/tasks") == ["t"]


def test_a_folder_that_was_there_keeps_its_own_files_and_hides_those_of_tasks(start, folder):
    own = folder / "nodes/web.disks-old"
    own.mkdir(parents=True)
    batch = start()
    batch.submit(task())
    batch.advance("PT1S")
    (made,) = set((folder / "nodes").iterdir()) - {own}
    assert own.is_dir()
    assert made.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("before", "option", "consent"),
    [({}, "tasks", "process"), ({"tasks": None, "rules": [{"exitCode": 0}]}, "rules", [])],
)
def test_what_was_simulated_does_not_run_unasked(start, restart, tmp_path, before, option, consent):
    shared = {"writable": [str(tmp_path)]}
    batch = start(**before, **shared)
    batch.submit(task(command=f"touch {tmp_path}/ran"))

    with pytest.raises(RuntimeError, match=f"option {option}, without which the commands"):
        restart(batch, tasks=None, **shared)
    assert not (tmp_path / "ran").exists()

    assert start(**{"tasks": None, option: consent}, **shared).finished()["exitCode"] == 0
    assert (tmp_path / "ran").exists()


def test_a_file_is_no_folder(start, folder):
    folder.write_text("notes")
    with pytest.raises(RuntimeError, match=f"Cannot make the data folder {folder}"):
        start()


def test_format_1_is_still_read(start, folder):
    """The database holds what `world.populate` once made. It is never to be made anew."""
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("format-1.db"), folder / "state.db")
    batch = start()

    assert batch.advance("PT0S") == "2030-01-01T00:21:00Z"
    assert batch.get("/pools/P")["startTask"]["commandLine"] == "greet"
    assert batch.get("/pools/new", version=LATER)["comingSoon"] == {"a": [1]}
    assert [node["state"] for node in batch.items("/pools/P/nodes")] == ["idle", "idle"]
    assert batch.ids("/jobs/j/tasks") == ["blocked", "failed", "t"]
    assert batch.get("/jobs/j/tasks/t")["environmentSettings"][0]["value"] == 'quote " and ☃'
    failed = batch.get("/jobs/j/tasks/failed")["executionInfo"]
    assert (failed["exitCode"], failed["retryCount"], failed["result"]) == (3, 1, "failure")
    assert batch.get("/jobs/managed")["executionInfo"]["terminateReason"] == "JMComplete"
    assert batch.ids("/certificates", "thumbprint") == ["ab"]
    assert batch.call("POST", "/jobs/j/disable", {"disableTasks": "wait"}).status == 503
    arm = Arm(batch.server)
    assert Batch(arm.data_plane(OTHER)).ids("/pools") == ["theirs"]
    training = arm.ok("GET", f"{WORKSPACE}/experiments/e/jobs/train", **BATCH_AI)
    assert training["properties"]["executionState"] == "succeeded"

    batch.post("/jobs/j/tasks", task("late", "fail", dependsOn={"taskIds": ["1"]}))
    batch.advance("PT4M")
    assert batch.finished("late")["exitCode"] == 3
    assert batch.state("/jobs/j/tasks/blocked") == "active"
    scaled = batch.get("/pools/auto")["autoScaleRun"]
    assert scaled["timestamp"] == "2030-01-01T00:25:00Z"
    assert "error" not in scaled


def test_format_1_is_brought_up_to_date_whole(start, restart, folder):
    def histories(batch):
        paths = ["pools/P/history", "pools/auto/history", "report"]
        formula = {"autoScaleFormula": "a = $CurrentDedicatedNodes.GetSample(1000)"}
        return [
            batch.everything(),
            batch.items("/jobs?$expand=stats"),
            batch.items("/jobschedules?$expand=stats"),
            batch.post("/pools/auto/evaluateautoscale", formula).json,
            *(batch.server.control("GET", f"/_batchite/{path}").json for path in paths),
        ]

    def text_of(batch):
        return json.dumps(histories(batch)).replace(batch.server.endpoint, "")

    folder.mkdir()
    shutil.copy(Path(__file__).with_name("format-1.db"), folder / "state.db")
    batch = start()
    as_first_read = text_of(batch)
    batch = restart(batch)
    assert text_of(batch) == as_first_read

    batch.server.stop()
    with closing(sqlite3.connect(folder / "state.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        kinds = {kind for (kind,) in database.execute("SELECT kind FROM records")}
    assert kinds >= {"sample", "usageStep", "point", "queueWait", "startTask", "jobProgress"}


def put_a_copy_there(folder, copy):
    shutil.rmtree(folder)
    shutil.copytree(copy, folder)


def copy_over_it(folder, copy):
    shutil.copytree(copy, folder, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("disturb", "jobs"),
    [
        (lambda folder, copy: shutil.rmtree(folder), []),
        (lambda folder, copy: (folder / "state.db-wal").unlink(), ["j", "later"]),
        (put_a_copy_there, ["j"]),
        (copy_over_it, ["j"]),
    ],
    ids=["deleted", "without its log", "replaced", "overwritten"],
)
def test_no_write_is_taken_that_the_next_start_would_not_find(
    start, folder, tmp_path, disturb, jobs
):
    batch = start()
    batch.submit(task())
    batch.advance("PT1S")
    copy = shutil.copytree(folder, tmp_path / "copy")
    batch.post("/jobs", job("later"))
    disturb(folder, copy)

    for _ in range(2):
        answer = batch.call("POST", "/jobs", job("refused"))
        assert answer.status == 500
        assert f"{folder}/state.db or its log has been deleted" in values(answer)["Reason"]
    batch.call("GET", "/jobs/j/tasks/t/files")
    assert batch.server.control("GET", "/_batchite/health").status == 503
    batch.server.stop()

    assert start().ids("/jobs") == jobs


def test_a_folder_that_takes_its_place_is_left_alone_until_it_is_back(start, folder, tmp_path):
    other = start(data=str(tmp_path / "other"))
    other.submit(task())
    other.advance("PT1S")
    other.server.stop()
    theirs = contents(tmp_path / "other")
    batch = start()
    batch.post("/jobs", job("before"))
    folder.rename(tmp_path / "aside")
    (tmp_path / "other").rename(folder)

    assert batch.call("POST", "/jobs", job("refused")).status == 500
    assert batch.ids("/jobs") == ["before"]

    folder.rename(tmp_path / "other")
    assert contents(tmp_path / "other") == theirs
    (tmp_path / "aside").rename(folder)
    batch.post("/jobs", job("after"))
    batch.server.stop()
    assert start().ids("/jobs") == ["after", "before"]


def test_a_snapshot_rescues_the_records_of_a_deleted_folder(start, folder, tmp_path):
    batch = start()
    batch.submit(task())
    batch.advance("PT1S")
    shutil.rmtree(folder)
    assert batch.call("POST", "/jobs", job("refused")).status == 500

    batch.control("POST", "snapshot/save", {"file": str(tmp_path / "rescue")})

    assert start(snapshot=str(tmp_path / "rescue")).ids("/jobs/j/tasks") == ["t"]
