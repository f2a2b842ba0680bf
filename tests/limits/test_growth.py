"""A commit writes what has changed, however much is stored beside it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from wire.batch import Batch, autoscaled, job, pool, schedule, task

LARGE = [{"name": f"V{number}", "value": "x" * 500} for number in range(400)]


@pytest.fixture
def batch(serve, tmp_path):
    options = {"clock": "manual", "tasks": "simulated", "logLevel": "off"}
    return Batch(serve(config=options | {"data": str(tmp_path / "data")}))


def bytes_for(batch, steps, by):
    """What the emulator writes while the clock advances that often."""

    def written():
        io = Path(f"/proc/{batch.server.process.pid}/io").read_text()
        return int(io.partition("wchar:")[2].split()[0])

    before = written()
    for _ in range(steps):
        batch.advance(by)
    return written() - before


def add_tasks(batch, job_id, count):
    for first in range(0, count, 100):
        tasks = [task(str(number)) for number in range(first, first + 100)]
        batch.post(f"/jobs/{job_id}/addtaskcollection", {"value": tasks})


def test_a_pools_history_is_not_written_again(batch):
    batch.post("/pools", pool(**autoscaled("$TargetDedicatedNodes = rand() * 4")))
    young = bytes_for(batch, 20, "PT15M")
    batch.advance("P4D")
    assert bytes_for(batch, 20, "PT15M") < 3 * young


def test_no_row_grows_with_use(batch, tmp_path):
    batch.post("/pools", pool(**autoscaled("$TargetDedicatedNodes = 1 + rand() * 2")))
    batch.post("/jobs", job())
    add_tasks(batch, "j", 1000)
    batch.advance("PT12H")
    batch.server.stop()
    with closing(sqlite3.connect(tmp_path / "data" / "state.db")) as database:
        assert (
            database.execute("SELECT kind FROM records WHERE length(body) > 3000").fetchall() == []
        )


@pytest.mark.parametrize("large", ["dependent", "job", "schedule", "start task"])
def test_a_large_request_is_not_written_again_for_each_task(batch, large):
    def cost(name, size):
        def variables(owner):
            return LARGE[:size] if owner == large else []

        start_task = {"commandLine": "x", "environmentSettings": variables("start task")[:50]}
        batch.post("/pools", pool(name, 10, startTask=start_task))
        metadata = variables("schedule")
        spec = job(None, name, usesTaskDependencies=True)
        spec["commonEnvironmentSettings"] = variables("job")
        batch.post("/jobschedules", schedule(name, jobSpecification=spec, metadata=metadata))
        batch.advance("PT5M")
        after = {"taskIds": [str(number) for number in range(200)]}
        last = task("last", dependsOn=after, environmentSettings=variables("dependent"))
        batch.post(f"/jobs/{name}:job-1/tasks", last)
        add_tasks(batch, f"{name}:job-1", 200)
        written = bytes_for(batch, 20, "PT1S")
        batch.advance("PT5M")
        return written

    assert cost("large", len(LARGE)) < 2.5 * cost("small", 1)
