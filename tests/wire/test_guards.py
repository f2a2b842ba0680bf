"""Who may call, and what every answer carries."""

import base64
import re
import time
from email.utils import formatdate
from urllib.parse import urlsplit

import pytest

from support import Client
from wire.batch import V2024, job, message, outcome, task

OTHER_KEY = base64.b64encode(b"another key").decode()
POOLS = f"/pools?api-version={V2024}"


@pytest.mark.parametrize("auth", ["strict", "none"])
def test_foreign_hosts_and_origins_are_refused_on_both_planes(start, auth):
    batch = start(auth=auth, allowHost=["batch.test"])
    server, port = batch.server, urlsplit(batch.server.endpoint).port
    for headers, expected in [
        *[({"Host": host}, "ok") for host in (f"LOCALHOST:{port}", f"[::1]:{port}", "batch.test")],
        ({"Origin": server.endpoint}, "ok"),
        *[({"Host": host}, "403 Forbidden") for host in (
            "other.test", "localhost.test", "127.0.0.1.test", "other.test@localhost", "")],
        *[({"Origin": origin}, "403 Forbidden") for origin in (
            "http://other.test", "null", "http://127.0.0.1:1", f"{server.endpoint}.other.test")],
    ]:  # fmt: skip
        control = headers | {"Authorization": f"Bearer {server.key}"}
        assert outcome(batch.call("GET", "/pools", headers=headers)) == expected, headers
        assert outcome(server.send("GET", "/_batchite/clock", None, control)) == expected, headers
        assert outcome(server.send("GET", "/_batchite/health", None, headers)) == expected, headers


def test_each_plane_needs_its_own_credential(batch):
    server = batch.server
    batch.post("/jobs", job())
    for given in None, "", f"Bearer {OTHER_KEY}", f"Bearer {server.key}x", f"Basic {server.key}":
        headers = {} if given is None else {"Authorization": given}
        for target in "/_batchite/reset", "/_batchite/absent", "/_batchite/health/../reset":
            assert outcome(server.send("POST", target, None, headers)) == "403 AuthenticationFailed"
    assert outcome(batch.call("POST", "/_batchite/reset")) == "403 AuthenticationFailed"
    assert server.send("GET", "/_batchite/health").status == 200

    assert outcome(server.send("GET", POOLS)) == "403 AuthenticationFailed"
    for headers, expected in [
        ({"Authorization": "SharedKey"}, "400 InvalidAuthenticationInfo"),
        ({"ocp-date": formatdate(time.time() - 16 * 60, usegmt=True)}, "403 AuthenticationFailed"),
        ({"ocp-date": formatdate(time.time() + 16 * 60, usegmt=True)}, "403 AuthenticationFailed"),
    ]:
        assert outcome(batch.attempt("DELETE", "/jobs/j", headers=headers)) == expected, headers
    assert 400 <= server.control("DELETE", f"/jobs/j?api-version={V2024}").status <= 403
    assert batch.ids("/jobs") == ["j"]


def test_a_wrong_signature_is_explained_in_the_log(batch):
    server = batch.server
    date = formatdate(usegmt=True)
    for account, key in (server.account, OTHER_KEY), ("other", server.key):
        stranger = Client(server.endpoint, account, key)
        response = stranger.call("GET", "/pools?timeout=20", headers={"ocp-date": date})
        stranger.close()
        assert outcome(response) == "403 AuthenticationFailed"
    signed = (
        "GET" + "\\n" * 12 + f"ocp-date:{date}\\n/batchite/pools\\napi-version:{V2024}\\ntimeout:20"
    )
    assert signed in batch.log()
    assert server.key not in batch.log()


def test_no_credential_is_needed_when_auth_is_none(start):
    server = start(auth="none").server
    assert [server.send("GET", path).status for path in (POOLS, "/_batchite/clock")] == [200, 200]


def test_the_shape_of_an_error(batch):
    response = batch.call("GET", "/pools/absent")
    assert response.reason == message(response) == "The specified pool does not exist."
    assert response.headers["Content-Type"] == "application/json;odata=minimalmetadata"
    assert response.json == {
        "odata.metadata": f"{batch.server.endpoint}/$metadata#"
        "Microsoft.Azure.Batch.Protocol.Entities.Container.errors/@Element",
        "code": "PoolNotFound",
        "message": {
            "lang": "en-US",
            "value": f"{response.reason}\nRequestId:{response.headers['request-id']}\n"
            "Time:2030-01-01T00:00:00Z",
        },
    }
    for method, path, expected in [
        ("HEAD", "/pools/absent", "404"),
        ("GET", "/", "400 InvalidUri"),
        ("GET", "/pools/p/absent", "400 InvalidUri"),
        ("GET", "/pools/%zz", "400 RequestUrlFailedToParse"),
        ("PUT", "/pools", "405 UnsupportedHttpVerb"),
        ("HEAD", "/jobs/j", "405"),
    ]:
        assert outcome(batch.call(method, path)) == expected, path


def test_headers_of_answers(batch):
    base, asked = batch.server.endpoint, {"client-request-id": "mine"}
    made = batch.post("/jobs", job(), headers=asked | {"return-client-request-id": "true"}).headers
    assert re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", made["request-id"])
    assert (made["client-request-id"], made["DataServiceVersion"]) == ("mine", "3.0")
    assert made["Location"] == made["DataServiceId"] == f"{base}/jobs/job-1"
    added = batch.post("/jobs/j/tasks", task(), headers=asked).headers
    assert (added["client-request-id"], added["Location"]) == (None, f"{base}/jobs/j/tasks/t")
    assert batch.post("/jobs/j/enable").headers["DataServiceId"] == f"{base}/jobs/j/enable"
    assert [
        batch.ok(*call).headers["ETag"] for call in (("GET", "/jobs"), ("DELETE", "/jobs/j"))
    ] == [None] * 2
