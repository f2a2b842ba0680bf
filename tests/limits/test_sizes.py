"""Limits of nesting and of logs: the most is taken, and one more is refused or dropped."""

import json

import pytest

from support.workload import add_job, pages, post

MIB = 1024 * 1024


def nested(levels):
    return b"[" * levels + b"]" * levels


@pytest.mark.parametrize(("levels", "status"), [(64, 201), (65, 400), (400_000, 400)])
def test_a_body_nests_64_levels(server, levels, status):
    body = b'{"id":"j","poolInfo":{"poolId":"p"},"odata.note":%s}' % nested(levels - 1)
    answer = server.call("POST", "/jobs", body)
    assert answer.status == status
    assert (b"nested more than 64 levels" in answer.content) == (status == 400)


@pytest.mark.parametrize("levels", [64, 65, 400_000])
def test_so_does_one_for_the_management_plane(server, levels):
    body = b'{"location":"eastus","note":%s}' % nested(levels - 1)
    group = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g"
    answer = server.send("PUT", f"{group}?api-version=2021-04-01", body)
    assert (b"64" in answer.content and answer.status == 400) == (levels > 64)


@pytest.mark.parametrize("levels", [32, 33, 400_000])
def test_a_control_call_nests_32_levels(server, levels):
    answer = server.control("PUT", "/_batchite/rules", nested(levels))
    assert answer.status == 400
    assert (b"nested more than 32 levels" in answer.content) == (levels > 32)


@pytest.mark.parametrize(("levels", "status"), [(32, 200), (33, 400), (30_000, 400)])
def test_a_filter_nests_32_levels(server, levels, status):
    answer = server.call("GET", f"/jobs?$filter={'(' * levels}id eq 'j'{')' * levels}")
    assert answer.status == status
    assert (b"nested more than 32 levels" in answer.content) == (status == 400)


def test_a_page_ends_past_4_mib(server):
    add_job(server, "j", "p")
    files = [{"httpUrl": "http://127.0.0.1/" + "x" * 900, "filePath": "f"}] * 1000
    ids = [f"t{number}" for number in range(7)]
    for id in ids:
        post(server, "/jobs/j/tasks", {"id": id, "commandLine": "a", "resourceFiles": files})
    listed = [json.loads(page)["value"] for page in pages(server, "/jobs/j/tasks")]
    assert [[task["id"] for task in page] for page in listed] == [ids[:5], ids[5:]]


def test_the_request_log_keeps_32_mib(server):
    body = json.dumps({"id": "j", "poolInfo": {"poolId": "p"}}).encode().ljust(MIB - 100)
    for _ in range(40):
        server.call("POST", "/jobs", body)
    log = server.control("GET", "/_batchite/requests?operation=None").json
    assert log["missed"] == 40 - 32


def test_a_log_line_is_cut_short(serve):
    server = serve()
    add_job(server, "j", "p")
    server.call("GET", "/jobs/j?note=" + "x" * 50_000)
    assert 4000 < max(map(len, server.log().splitlines())) < 4100
