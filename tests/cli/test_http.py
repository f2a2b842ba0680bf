"""The HTTP server, seen from a raw socket."""

import json
import resource
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import wait_until
from support.raw import HEALTH, Wire

MIB = 1024 * 1024
POST_JOB = (
    b"POST /jobs?api-version=2024-07-01.20.0 HTTP/1.1\r\n"
    b"Host: localhost\r\nContent-Type: application/json; odata=minimalmetadata\r\n"
)
JOB = json.dumps({"id": "j", "poolInfo": {"poolId": "p"}}).encode()


@pytest.fixture
def server(serve):
    return serve("--auth", "none", "--tasks", "simulated")


@pytest.fixture
def wire(server):
    wire = Wire(server)
    yield wire
    wire.close()


def chunked(body, size):
    pieces = (body[start : start + size] for start in range(0, len(body), size))
    return b"".join(b"%x;note=1\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n"


def test_pipelined_requests_are_answered_in_order(wire):
    create = POST_JOB + b"Content-Length: %d\r\n\r\n%s" % (len(JOB), JOB)
    wire.send(create + b"\r\n" + create + HEALTH * 2000)
    assert [wire.answer().status for _ in range(2002)] == [201, 409] + [200] * 2000


def test_a_chunked_body_may_come_byte_by_byte(server, wire):
    request = POST_JOB + b"Transfer-Encoding: chunked\r\n\r\n" + chunked(JOB, 7)
    # As a header, this trailer would have the request refused.
    for byte in request + b"Origin: http://other.test\r\n\r\n":
        wire.send(bytes([byte]))
    assert wire.answer().status == 201
    assert wire.still_serves()
    assert server.call("GET", "/jobs/j").json["poolInfo"] == {"poolId": "p"}


def test_a_client_that_expects_100_is_told_to_continue(wire):
    wire.send(POST_JOB + b"Expect: 100-Continue\r\nContent-Length: %d\r\n\r\n" % len(JOB))
    assert wire.answer().status == 100
    wire.send(JOB)
    assert wire.answer().status == 201


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MIB, 201), (MIB + 1, 413), (20 * MIB, 413)])
def test_the_body_limit_keeps_the_connection(wire, is_chunked, size, status):
    body = JOB.ljust(size)
    if is_chunked:
        wire.send(POST_JOB + b"Transfer-Encoding: chunked\r\n\r\n" + chunked(body, 50000) + b"\r\n")
    else:
        wire.send(POST_JOB + b"Content-Length: %d\r\n\r\n%s" % (size, body))
    assert wire.answer().status == status
    assert wire.still_serves()


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 2000000\r\nExpect: 100-continue\r\n\r\n",
        b"Content-Length: 2000000\r\n\r\n",
        b"Content-Length: 99999999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nFFFFFFFFFF\r\n",
    ],
)
def test_a_body_announced_as_too_large_need_not_be_sent(wire, rest):
    wire.send(POST_JOB + rest)
    answer = wire.answer()
    assert (answer.status, answer.json["code"]) == (413, "RequestBodyTooLarge")
    assert wire.is_closed()


def test_a_client_still_sending_after_the_refusal_can_read_it(wire):
    wire.send(POST_JOB + b"Content-Length: %d\r\n\r\n" % (100 * MIB) + bytes(8 * MIB))
    assert wire.answer().status == 413


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        pytest.param(b"hello there\r\n\r\n", 400, id="not HTTP"),
        pytest.param(b"GET / HTTP/3.0\r\n\r\n", 400, id="version"),
        pytest.param(POST_JOB + b"No colon\r\n\r\n", 400, id="header"),
        pytest.param(POST_JOB + b"Content-Length: -1\r\n\r\n", 400, id="negative length"),
        pytest.param(
            POST_JOB + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400, id="two lengths"
        ),
        pytest.param(
            POST_JOB + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
            400,
            id="length and chunks",
        ),
        pytest.param(POST_JOB + b"Transfer-Encoding: gzip\r\n\r\n", 400, id="encoding"),
        pytest.param(POST_JOB + b"Transfer-Encoding: chunked\r\n\r\nxyz\r\n", 400, id="chunk"),
        pytest.param(b"GET /" + b"a" * 70000, 431, id="endless target"),
        pytest.param(POST_JOB + b"A: b\r\n" * 12000 + b"\r\n", 431, id="many headers"),
        pytest.param(
            POST_JOB + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"a" * 70000,
            431,
            id="endless chunk header",
        ),
    ],
)
def test_malformed_http_is_refused_and_closed(server, wire, request_bytes, status):
    wire.send(request_bytes)
    answer = wire.answer()
    assert (answer.status, answer.headers["Connection"]) == (status, "close")
    assert wire.is_closed()
    assert server.send("GET", "/_batchite/health").status == 200


def test_a_request_cut_short_changes_nothing(server, wire):
    wire.send(POST_JOB + b"Content-Length: %d\r\n\r\n%s" % (len(JOB) + 1, JOB))
    wire.socket.shutdown(socket.SHUT_WR)
    assert wire.answer().status == 400
    assert server.call("GET", "/jobs/j").status == 404


def test_head_gets_no_body(wire):
    wire.send(b"HEAD /jobs/none?api-version=2024-07-01.20.0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert wire.answer(has_body=False).status >= 400
    assert wire.still_serves()


def test_not_modified_has_neither_body_nor_length(server):
    etag = server.call("POST", "/jobs", JOB).headers["ETag"]
    answer = server.call("GET", "/jobs/j", headers={"If-None-Match": etag})
    assert (answer.status, answer.headers["Content-Length"]) == (304, None)
    assert server.call("GET", "/jobs/j").status == 200


@pytest.mark.parametrize(
    ("version", "asked", "told"),
    [
        (b"1.1", b"Connection: close\r\n", "close"),
        (b"1.0", b"", "close"),
        (b"1.0", b"Connection: keep-alive\r\n", "keep-alive"),
    ],
)
def test_the_client_decides_whether_the_connection_stays(wire, version, asked, told):
    wire.send(b"GET /_batchite/health HTTP/%s\r\nHost: localhost\r\n%s\r\n" % (version, asked))
    assert wire.answer().headers["Connection"] == told
    assert wire.is_closed() if told == "close" else wire.still_serves()


def test_the_listener_survives_running_out_of_descriptors(server):
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    limit = len(list(descriptors.iterdir())) + 5
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    with ExitStack() as crowd:
        for _ in range(20):
            crowd.callback(Wire(server).close)
        wait_until(lambda: len(list(descriptors.iterdir())) >= limit)
    assert server.send("GET", "/_batchite/health").status == 200
