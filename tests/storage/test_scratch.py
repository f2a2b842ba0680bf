"""The temporary folder that holds the nodes' disks."""

import shutil

import pytest

from storage.parts import ADMIN, fetch, printed, shell
from wire.batch import Batch, task


def test_an_empty_tmpdir_counts_as_unset(serve, monkeypatch):
    monkeypatch.setenv("TMPDIR", "")
    batch = Batch(serve("--nodes", "host"))
    batch.submit(task(command="pwd"))
    assert printed(batch).startswith("/tmp/batchite-")


def test_a_missing_tmpdir_is_not_the_tasks_fault(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "none"))
    batch = Batch(serve())
    batch.submit(task())
    info = batch.finished()["failureInfo"]
    assert info["category"].lower() == "servererror"
    assert str(tmp_path / "none") in str(info["details"])


@pytest.mark.parametrize("flags", [[], ["--nodes", "host"]], ids=["default", "host"])
@pytest.mark.parametrize("taken", ["*", "*/*", "*/*/shared"])
def test_what_a_cleaner_took_is_made_again(serve, monkeypatch, tmp_path, web, flags, taken):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    batch = Batch(serve(*flags))
    batch.submit(task("before"))
    printed(batch, "before")
    folders = [path for path in tmp_path.glob(taken) if path.is_dir()]
    assert folders
    for folder in folders:
        shutil.rmtree(folder)

    script = "cd $AZ_BATCH_NODE_SHARED_DIR && cp ~/in . && cat in && ls ${BATCHITE_CA_FILE:?} >&2"
    batch.post("/jobs/j/tasks", task(command=shell(script), **fetch(web.add("/in", b"x")), **ADMIN))
    assert printed(batch) == "x"
    batch.server.stop()
    assert list(tmp_path.iterdir()) == []
