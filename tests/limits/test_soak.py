"""Rounds of work, faults and rude clients leave memory, descriptors and threads as they were."""

import itertools
import time
from http.client import HTTPException
from pathlib import Path

import pytest

from support import wait_until
from support.raw import HEALTH, Wire, unsigned
from support.workload import (
    add_job,
    add_pool,
    add_tasks,
    collections,
    descriptors,
    post,
    resident_mib,
)

CONFIG = {
    "auth": "none",
    "clock": "manual",
    "rules": [{"match": {"task": "t*"}, "duration": "PT1M", "exitCode": [1, 0], "stdout": "done"}],
}
FAULTS = [
    {"kind": "preempt"},
    {"kind": "error", "operation": "Task_Get", "count": 2},
    {"kind": "lose"},
    {"kind": "drop", "operation": "File_*"},
    {"kind": "unusable", "restoreAfter": "PT1M"},
    {"kind": "latency", "operation": "Task_List", "delay": "PT0.01S"},
    {"kind": "drop", "operation": "Job_Delete", "afterWrite": True},
]
RUDENESS = [
    b"",
    b"not HTTP\r\n\r\n",
    b"\x16\x03\x01\x00\x04junk",
    HEALTH[:20],
    unsigned("POST", "/jobs", bytes(100_000))[:-1],
    unsigned("GET", "/jobs/j/tasks") * 5,
    unsigned("GET", "/jobs/j/tasks/real/files/stdout.txt"),
    unsigned("POST", "/_batchite/wait", b'{"timeout": "PT0.01S"}'),
]


def persist(server, method, path):
    """Retries as an SDK does."""
    for _ in range(5):
        try:
            answer = server.call(method, path)
            if answer.status < 500:
                return answer
        except (HTTPException, ConnectionError):
            server.close()
    raise AssertionError(f"{method} {path} keeps failing")


def play_round(server, number):
    """About 50 requests, 2 real tasks and 10 simulated ones, on a pool and a job of its own."""
    add_pool(server, "p", 2, targetLowPriorityNodes=2)
    add_job(server, "j", "p", constraints={"maxTaskRetryCount": 1})
    post(server, "/jobs/j/tasks", {"id": "endless", "commandLine": "sleep 1000"})
    add_tasks(server, "j", collections(10))
    assert server.control("POST", "/_batchite/faults", FAULTS[number % len(FAULTS)]).status < 300
    post(server, "/jobs/j/tasks", {"id": "real", "commandLine": "head -c 1M /dev/zero"})
    for first_bytes in RUDENESS:
        wire = Wire(server)
        wire.send(first_bytes)
        assert server.send("GET", "/_batchite/health").status == 200
        wire.vanish()

    server.advance("PT1H")
    wait_until(lambda: persist(server, "GET", "/jobs/j/tasks/real").json["state"] == "completed")
    assert len(persist(server, "GET", "/jobs/j/tasks/real/files/stdout.txt").content) == 2**20
    for task in range(10):
        assert persist(server, "GET", f"/jobs/j/tasks/t{task}").json["state"] == "completed"
    for path in ("/jobs/j", "/pools/p"):
        persist(server, "DELETE", path)
        assert persist(server, "GET", path).status == 404
    # Up to 1,000 that have ended would stay to be listed, at 3 kB each.
    assert server.control("DELETE", "/_batchite/faults").status < 300


def fill_logs(server):
    """They grow until they hold 10,000 entries each. One large job would leave room for a leak."""
    for _ in range(100):
        add_job(server, "filler", "absent")
        add_tasks(server, "filler", collections(100))
        assert server.call("DELETE", "/jobs/filler").status == 202
        assert server.call("GET", "/jobs/filler").status == 404
    wire = Wire(server)
    for _ in range(100):
        wire.send(unsigned("GET", "/jobs") * 100)
        assert all(wire.answer().status == 200 for _ in range(100))
    wire.close()


def status_field(server, name):
    return int(Path(f"/proc/{server.process.pid}/status").read_text().split(name)[1].split()[0])


def soak(server, seconds, first_rounds):
    """Takes a sample after each eighth of the time. A round starts at most twice a second."""
    process = server.process.pid
    numbers = itertools.count(1)

    def play(least_rounds):
        end = time.monotonic() + seconds / 8
        while least_rounds > 0 or time.monotonic() < end:
            pause_until = min(end, time.monotonic() + 0.5)
            play_round(server, number := next(numbers))
            least_rounds -= 1
            time.sleep(max(0, pause_until - time.monotonic()))
        memory = resident_mib(process)
        print(f"round {number}: {memory:.2f} MiB, {descriptors(process)} descriptors")
        return memory

    fill_logs(server)
    memory = play(first_rounds)
    held = descriptors(process), status_field(server, "Threads:")
    samples = [play(1) for _ in range(7)]
    wait_until(lambda: descriptors(process) <= held[0])
    assert status_field(server, "Threads:") <= held[1]
    # A sanitizer, which reserves terabytes, keeps what is freed.
    if status_field(server, "VmSize:") < 2**30:
        assert max(samples) < memory + 2
    assert "internal error" not in server.log()


def test_a_short_soak_is_flat(serve):
    soak(serve("--log-level", "warning", config=CONFIG), seconds=0, first_rounds=len(FAULTS))


@pytest.mark.long
def test_ten_minutes_are_flat(serve):
    # Memory takes about 250 rounds to settle, while their log entries replace the filler's.
    soak(serve(config=CONFIG), seconds=600, first_rounds=250)
