"""Tests that fail, for their reports."""

from datetime import timedelta

import pytest


def add(emulator, name, command, **more):
    task = {"id": name, "commandLine": command, **more}
    emulator.send("POST", "/jobs/j/tasks", task).raise_for_status()


def test_tasks(batch_emulator):
    add(batch_emulator, "fine", "true")
    add(batch_emulator, "broken", "sh -c 'seq 5000 >&2; exit 3'")
    add(batch_emulator, "absent", "no-such-program")
    batch_emulator.wait_until_at_rest()
    add(batch_emulator, "stuck", "sh -c 'echo still here >&2; exec sleep 600'")
    while not batch_emulator.send("GET", "/jobs/j/tasks/stuck/files/stderr.txt").body.endswith(
        b"here\n"
    ):
        pass
    batch_emulator.add_fault("error", count=1000)
    batch_emulator.wait_until_at_rest(timeout=timedelta())


@pytest.fixture
def crowded(batch_emulator):
    for number in range(30):
        add(batch_emulator, f"t{number:02}", "true")
    raise LookupError


@pytest.mark.batchite(clock="manual", tasks="simulated")
def test_set_up(crowded):
    pass


def test_closed(batch_emulator):
    batch_emulator.close()
    raise LookupError("the test's own")


def test_without_an_emulator():
    raise LookupError
