"""What each task adds to the peak memory, which is the same in every kind of build."""

import json

import pytest

from support.workload import (
    add_job,
    add_pool,
    add_tasks,
    collections,
    plain_task,
    post,
    resident_mib,
    task_counts,
)

pytestmark = pytest.mark.unsanitized

OPTIONS = {"auth": "none", "clock": "manual", "tasks": "simulated", "logLevel": "off"}
SIGNATURE = "?sv=2022-11-02&sr=c&sp=rw&se=2030-01-01&sig=" + "x" * 44


def task_with_files(number):
    storage = "https://account.blob.core.windows.net"
    source = {"httpUrl": f"{storage}/in/{number}.txt{SIGNATURE}", "filePath": f"{number}.txt"}
    target = {"containerUrl": f"{storage}/out{SIGNATURE}", "path": f"counts/{number}.txt"}
    output = {
        "filePattern": "../stdout.txt",
        "destination": {"container": target},
        "uploadOptions": {"uploadCondition": "taskSuccess"},
    }
    files = {"resourceFiles": [source], "outputFiles": [output]}
    return json.dumps({"id": f"t{number}", "commandLine": f"/usr/bin/wc {number}.txt"} | files)


def peak_bytes(server):
    return resident_mib(server.process.pid, peak=True) * 2**20


def test_alike_tasks_are_small_from_their_adding_to_their_end(serve):
    server = serve(config=OPTIONS)
    add_pool(server, "p", 10)
    add_job(server, "j", "p")

    def peak_after(bodies):
        add_tasks(server, "j", bodies)
        server.advance("PT1H")
        assert task_counts(server, "j")["active"] == 0
        return peak_bytes(server)

    bodies = collections(30_000)
    # The first 10,000 fill the logs of events.
    before = peak_after(bodies[:100])
    assert (peak_after(bodies[100:]) - before) / 20_000 < 560


@pytest.mark.parametrize(("task", "most_bytes"), [(plain_task, 480), (task_with_files, 700)])
def test_tasks_are_as_small_after_a_restart(serve, tmp_path, task, most_bytes):
    def peak_at_restart(bodies):
        for is_restart in False, True:
            server = serve(config=OPTIONS | {"data": str(tmp_path / "data")})
            if is_restart:
                peak = peak_bytes(server)
            else:
                server.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "none"}})
                add_tasks(server, "j", bodies)
            server.stop()
        return peak

    bodies = collections(10_000, task)
    # The first 5,000 fill SQLite's cache.
    before = peak_at_restart(bodies[:50])
    assert (peak_at_restart(bodies[50:]) - before) / 5000 < most_bytes


def test_tasks_that_are_added_singly_share_their_settings(serve):
    server = serve(config=OPTIONS)
    add_job(server, "j", "none")
    bodies = [task_with_files(number).encode() for number in range(3000)]
    before = peak_bytes(server)
    for body in bodies:
        post(server, "/jobs/j/tasks", body)
    # The logs of requests and events hold the body, and 600 bytes more.
    assert (peak_bytes(server) - before) / len(bodies) < 700 + len(bodies[0]) + 600
