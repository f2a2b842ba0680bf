"""Stored rows outlive the options, rules and models that they were made under."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from wire.batch import job, pool, schedule, task

EIGHT = [{"name": "Standard_X8", "cores": 8}]
TWO = [{"name": "Standard_X8", "cores": 2}]
CUSTOM = {"vmSize": "Standard_X8", "taskSlotsPerNode": 16}
METADATA = {"metadata": [{"name": "a", "value": "b"}]}


def rewrite(batch, folder, kinds, change):
    """Stops the emulator, and calls `change` on the body of each row of those kinds."""
    batch.server.process.kill()
    batch.server.process.wait()
    with closing(sqlite3.connect(folder / "state.db")) as database, database:
        rows = database.execute("SELECT account, kind, owner, id, body FROM records").fetchall()
        for *key, text in rows:
            if key[1] not in kinds:
                continue
            body = json.loads(text)
            change(body)
            changed = json.dumps(body)
            database.execute(
                "UPDATE records SET body = ?, checksum = ?"
                " WHERE (account, kind, owner, id) = (?, ?, ?, ?)",
                (changed, zlib.crc32("".join([*key, changed]).encode()), *key),
            )


def add_custom_pools(batch):
    """A pool, a job's auto pool, and a schedule's that is yet to be made."""
    auto = {"poolLifetimeOption": "job", "pool": pool(None, 1, **CUSTOM)}
    on_auto_pool = {"poolInfo": {"autoPoolSpecification": auto}}
    batch.post("/pools", pool("p", 1, **CUSTOM))
    batch.post("/jobs", job(**on_auto_pool))
    later = {"doNotRunUntil": "2030-01-01T01:00:00Z"}
    batch.post("/jobschedules", schedule(schedule=later, jobSpecification=on_auto_pool))
    batch.advance("PT5M")


def cores_in_use(batch):
    return batch.server.control("GET", "/_batchite/quota").json["dedicatedCores"]["used"]


@pytest.mark.parametrize("sizes", [TWO, None])
@pytest.mark.parametrize("rows_hold_sizes", [True, False])
def test_a_pool_keeps_the_size_that_it_was_made_with(start, folder, sizes, rows_hold_sizes):
    batch = start(vmSizes=EIGHT)
    add_custom_pools(batch)
    kinds = [] if rows_hold_sizes else ["pool", "job", "schedule"]
    rewrite(batch, folder, kinds, lambda body: body.pop("vmSize"))

    batch = start(vmSizes=sizes)
    assert [p["taskSlotsPerNode"] for p in batch.items("/pools")] == [16, 16]
    assert cores_in_use(batch) == 16
    for path in ("/pools/p", "/jobs/j", "/jobschedules/s"):
        batch.ok("PATCH", path, METADATA)
    batch.advance("PT2H")
    assert cores_in_use(batch) == 24
    batch.ok("DELETE", "/pools/p")
    batch.advance("PT10M")
    assert cores_in_use(batch) == 16


def test_a_size_that_an_old_row_only_names_is_stored_at_the_first_start(start, restart, folder):
    batch = start(vmSizes=EIGHT)
    add_custom_pools(batch)
    rewrite(batch, folder, ["pool", "job", "schedule"], lambda body: body.pop("vmSize"))

    batch = start(vmSizes=TWO)
    batch.advance("PT1S")
    assert cores_in_use(restart(batch, vmSizes=TWO)) == 16


def test_what_goes_as_old_rows_are_opened_stays_gone(start, restart, folder):
    batch = start(timing="realistic")
    batch.post("/pools", pool("p", 1))
    batch.advance("PT5M")
    batch.post("/pools/p/resize", {"targetDedicatedNodes": 0})

    def age(body):
        body.pop("vmSize", None)
        if body.get("state") == "leavingpool":
            body["timer"] = [1, False]

    rewrite(batch, folder, ["pool", "node"], age)
    batch = start()
    assert batch.items("/pools/p/nodes") == []
    batch.ok("DELETE", "/pools/p")
    batch.advance("PT5M")
    assert restart(batch).items("/pools") == []


def test_a_new_pool_has_the_size_that_the_options_now_give(start, restart):
    batch = start(vmSizes=EIGHT)
    batch.post("/pools", pool("p", 1, **CUSTOM))

    batch = restart(batch, vmSizes=TWO)
    assert batch.call("POST", "/pools", pool("q", 1, **CUSTOM)).status == 400


def test_a_size_that_nothing_knows_has_the_cores_that_its_slots_need(start, folder):
    batch = start(vmSizes=EIGHT)
    add_custom_pools(batch)

    def forget(body):
        body.pop("vmSizes" if "vmSizes" in body else "vmSize")

    rewrite(batch, folder, ["account", "pool", "job", "schedule"], forget)

    batch = start()
    batch.advance("PT2H")
    assert [p["vmSize"] for p in batch.items("/pools")] == ["standard_x8"] * 3
    assert cores_in_use(batch) == 12


def test_defaults_fill_what_a_row_lacks(start, folder):
    batch = start()
    special = {"commandLine": "prepare"}
    batch.post("/pools", pool("p", 1, startTask=special))
    batch.post("/jobs", job(jobPreparationTask=special, jobReleaseTask=special))
    batch.post("/jobs/j/tasks", task())
    batch.advance("PT10M")
    paths = ["/pools/p", "/jobs/j", "/jobs/j/tasks/t"]

    def view(batch):
        text = json.dumps([batch.get(path) for path in paths])
        return text.replace(batch.server.endpoint, "")

    def strip(body):
        request = body["request"]
        for member in ("userIdentity", "constraints", "taskSlotsPerNode", "taskSchedulingPolicy"):
            request.pop(member, None)
        for member in request.keys() & {"startTask", "jobPreparationTask", "jobReleaseTask"}:
            request[member] = special

    before = view(batch)
    rewrite(batch, folder, ["pool", "job", "task"], strip)

    assert view(start()) == before


def test_a_row_that_breaks_a_rule_is_read(start, folder):
    batch = start()
    batch.post("/jobs", job())
    batch.post("/jobs/j/tasks", task())
    files = [{"httpUrl": "http://127.0.0.1/a", "filePath": "a", "blobPrefix": "b"}]
    assert batch.call("POST", "/jobs/j/tasks", task("u", resourceFiles=files)).status == 400

    def break_rules(body):
        body["request"] |= {"priority": 5000, "resourceFiles": files}

    rewrite(batch, folder, ["job", "task"], break_rules)

    batch = start()
    assert batch.get("/jobs/j")["priority"] == 5000
    assert batch.get("/jobs/j/tasks/t")["resourceFiles"] == files
