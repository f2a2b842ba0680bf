"""Clients that crowd in, dawdle or vanish cost nobody else their answers."""

import os
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import wait_until
from support.raw import HEALTH, unsigned
from support.workload import (
    add_job,
    add_pool,
    add_tasks,
    collections,
    descriptors,
    post,
    resident_mib,
    task_counts,
    wait_for_job,
)

GIB = 1024**3
HALF_A_HEADER = HEALTH[:20]
HALF_A_BODY = unsigned("POST", "/jobs", b"{}")[:-1]
LONG_WAIT = unsigned("POST", "/_batchite/wait", b'{"timeout": "PT10M"}')


def allow_descriptors(server, most):
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (most, most))


def keep_unrest(server):
    add_job(server, "stuck", "absent")
    add_tasks(server, "stuck", collections(1))


def output_of(server, command):
    """Starts a real task, and gives the path of its standard output."""
    add_pool(server, "p", 2)
    add_job(server, "j", "p")
    post(server, "/jobs/j/tasks", {"id": "t", "commandLine": command})
    return "/jobs/j/tasks/t/files/stdout.txt"


@pytest.mark.parametrize(
    "first_bytes",
    [b"", HALF_A_HEADER, HALF_A_BODY, b"\x16\x03\x01", LONG_WAIT],
    ids=["silent", "header", "body", "handshake", "wait"],
)
def test_past_the_limit_the_quietest_connection_gives_way(server, connect, first_bytes):
    keep_unrest(server)
    server.close()
    allow_descriptors(server, 100)
    regular = connect(server)
    crowd = []
    for _ in range(200):
        crowd.append(connect(server, first_bytes))
        assert regular.still_serves()
    assert connect(server).still_serves()
    assert descriptors(server.process.pid) < 75
    assert crowd[0].is_closed()


def test_a_crowd_of_idle_connections_does_not_end_a_wait(server, connect):
    keep_unrest(server)
    allow_descriptors(server, 100)
    waiter = connect(server, LONG_WAIT)
    for _ in range(100):
        assert connect(server).still_serves()
    server.close()
    assert server.call("DELETE", "/jobs/stuck").status == 202
    assert waiter.answer().status == 200


def test_a_crowd_leaves_descriptors_for_tasks(serve, connect):
    server = serve("--auth", "none")
    allow_descriptors(server, 100)
    for _ in range(200):
        connect(server, HALF_A_HEADER)
    path = output_of(server, "echo room")
    wait_for_job(server, "j")
    assert server.call("GET", path).content == b"room\n"


def test_stalled_downloads_leave_descriptors_for_tasks(serve, connect):
    server = serve("--auth", "none")
    path = output_of(server, "truncate -s 1T ../stdout.txt")
    wait_for_job(server, "j")
    allow_descriptors(server, 100)
    for _ in range(60):
        assert connect(server, unsigned("GET", path)).answer(has_body=False).status == 200
    assert descriptors(server.process.pid) < 75

    server.close()
    post(server, "/jobs/j/tasks", {"id": "next", "commandLine": "echo room"})
    wait_for_job(server, "j")
    assert server.call("GET", "/jobs/j/tasks/next/files/stdout.txt").content == b"room\n"


def test_a_wait_ends_when_its_client_leaves(server, connect):
    keep_unrest(server)
    before = descriptors(server.process.pid)
    staying = connect(server, LONG_WAIT)
    latency = {"kind": "latency", "delay": "PT10M", "operation": "Pool_List"}
    assert server.control("POST", "/_batchite/faults", latency).status == 201
    follow = b"GET /_batchite/events?id=x&wait=PT10M" + HEALTH[21:]
    for first_bytes in (LONG_WAIT, follow, unsigned("GET", "/pools")):
        leaving = connect(server, first_bytes)
        assert task_counts(server, "stuck")["active"] == 1
        wait_until(lambda: descriptors(server.process.pid) == before + 2)
        leaving.socket.shutdown(socket.SHUT_WR)
        assert leaving.is_closed()
        wait_until(lambda: descriptors(server.process.pid) == before + 1)
    assert server.call("DELETE", "/jobs/stuck").status == 202
    assert staying.answer().status == 200


def test_past_128_tunnels_to_storage_the_next_is_refused(serve, connect):
    storage = "AccountName=local;AccountKey=a2V5;BlobEndpoint=http://127.0.0.1:1/local"
    server = serve(config={"intercept": True, "storage": storage, "storageName": "contoso"})
    request = b"CONNECT contoso.blob.core.windows.net:443 HTTP/1.1\r\n\r\n"
    silent = []
    for _ in range(128):
        silent.append(connect(server, request))
        assert silent[-1].answer().status == 200
    assert connect(server).still_serves()
    assert connect(server, request).answer().status == 503
    silent[0].close()
    wait_until(lambda: connect(server, request).answer().status == 200)


def test_with_no_descriptor_left_a_newcomer_is_still_served(server, connect):
    allow_descriptors(server, descriptors(server.process.pid) + 2)
    holders = [connect(server) for _ in range(2)]
    assert all(holder.still_serves() for holder in holders)
    assert connect(server).still_serves()
    assert holders[0].is_closed()


def test_clients_that_never_read_or_that_vanish_leave_nothing_behind(server, connect):
    add_job(server, "j", "p")
    add_tasks(server, "j", collections(1000))
    before = descriptors(server.process.pid)
    lists = unsigned("GET", "/jobs/j/tasks") * 20
    rude = [connect(server, first) for first in (lists, HALF_A_HEADER, HALF_A_BODY, b"") * 2]
    assert task_counts(server, "j")["active"] == 1000
    for wire in rude:
        wire.vanish()
    assert task_counts(server, "j")["active"] == 1000
    wait_until(lambda: descriptors(server.process.pid) == before)


def add_a_long_page(server):
    """Returns the request for it."""
    add_job(server, "j", "p")
    add_tasks(
        server, "j", collections(600, lambda n: f'{{"id":"t{n}","commandLine":"{"x" * 8000}"}}')
    )
    return unsigned("GET", "/jobs/j/tasks")


@pytest.mark.unsanitized
def test_answers_that_nobody_reads_are_capped_in_total(server, connect):
    request = add_a_long_page(server)
    memory = resident_mib(server.process.pid)
    crowd = [connect(server, narrow=True) for _ in range(80)]
    with server.paused():
        for wire in crowd:
            wire.send(request)
    for wire in crowd:
        wire.socket.recv(1, socket.MSG_PEEK)

    whole = len(connect(server, request).answer().content)

    assert whole > 4 * 2**20
    assert resident_mib(server.process.pid, peak=True) < memory + 220
    spared = [wire for wire in crowd if len(wire.answer().content) == whole]
    assert 0 < len(spared) < 20


def test_a_crowd_that_reads_gets_every_answer_whole(server, connect):
    request = add_a_long_page(server)
    with ThreadPoolExecutor(30) as pool:
        answers = pool.map(
            lambda wire: wire.answer(), [connect(server, request) for _ in range(30)]
        )
        assert all(len(one.content) == int(one.headers["Content-Length"]) for one in answers)


def test_a_huge_file_is_streamed_beside_other_work(serve, connect):
    server = serve("--auth", "none")
    path = output_of(server, "truncate -s 1T ../stdout.txt")
    wait_for_job(server, "j")
    memory = resident_mib(server.process.pid)
    stalled, greedy = (connect(server, unsigned("GET", path)) for _ in range(2))
    for reader in (stalled, greedy):
        assert reader.answer(has_body=False).headers["Content-Length"] == str(1024 * GIB)
    for _ in range(20):
        assert len(greedy.input.read(GIB // 256)) == GIB // 256
        assert server.call("GET", "/jobs/j/tasks/t/files").status == 200
    assert resident_mib(server.process.pid) < memory + 40


def test_a_task_that_floods_its_output_holds_up_no_other(serve):
    server = serve("--auth", "none")
    # It goes back to the start of the file, so that it can go on for ever in 32 MB.
    path = output_of(server, "sh -c 'while :; do yes | head -c 32M 1<>../stdout.txt; done'")
    wait_until(lambda: int(server.call("HEAD", path).headers["Content-Length"] or 0) >= 2**25)
    add_job(server, "other", "p")
    add_tasks(server, "other", collections(10))
    wait_for_job(server, "other")
    assert task_counts(server, "other")["succeeded"] == 10
    assert server.call("GET", path, headers={"ocp-range": "bytes=0-3"}).content == b"y\ny\n"
    assert server.call("POST", "/jobs/j/tasks/t/terminate").status == 204


@pytest.mark.long
def test_each_time_limit_ends_its_connection(serve, connect):
    server = serve("--auth", "none")
    path = output_of(server, "truncate -s 1T ../stdout.txt")
    wait_for_job(server, "j")
    server.close()
    began = time.monotonic()

    def end_of(first_bytes):
        wire = connect(server, first_bytes)
        wire.socket.settimeout(300)
        return wire.input.read()[9:12], time.monotonic() - began

    def files_open():
        links = Path(f"/proc/{server.process.pid}/fd").iterdir()
        return sum(os.path.realpath(link).endswith("stdout.txt") for link in links)

    with ThreadPoolExecutor() as pool:
        ends = pool.map(end_of, [HALF_A_HEADER, HALF_A_BODY, HEALTH])
        connect(server, unsigned("GET", path)).answer(has_body=False)
        assert files_open() == 1
        time.sleep(55)
        assert files_open() == 1
        wait_until(lambda: files_open() == 0)
        statuses, seconds = zip(*ends, strict=True)
    assert statuses == (b"408", b"408", b"200")
    assert seconds == pytest.approx((30, 30, 240), abs=5)
