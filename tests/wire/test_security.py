"""What docs/reference/security.md says, tried on every plane, port and transport."""

import ssl
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import pytest

from management.wire import ACCOUNTS, HOME, Arm

FORM = b"grant_type=client_credentials&client_id=a&resource=https://batch.core.windows.net/"
# The plane, then a request that it guards.
GUARDED = [
    ("batch", "GET", "/pools?api-version=2025-06-01"),
    ("batch", "DELETE", "/jobs/j?api-version=2025-06-01"),
    ("batch", "GET", "/jobs/j/tasks/t/files/stdout.txt?api-version=2025-06-01"),
    ("management", "GET", f"{HOME}?api-version=2024-07-01"),
    ("management", "POST", f"{HOME}/listKeys?api-version=2024-07-01"),
    ("identity", "GET", "/msi/token?resource=https://batch.core.windows.net/"),
    ("identity", "POST", "/adfs/oauth2/token"),
    ("control", "GET", "/_batchite/requests"),
    ("control", "POST", "/_batchite/clock/advance"),
    ("control", "POST", "/_batchite/snapshot/save"),
    ("control", "GET", "/_batchite/status"),
]
PUBLIC = ["/_batchite/health", "/metadata/endpoints", "/adfs/.well-known/openid-configuration"]
REFUSAL = {"batch": 403, "management": 401, "identity": 401, "control": 403}


@pytest.fixture
def server(serve):
    return serve("--tasks", "simulated")


@pytest.fixture(params=["http", "https", "second account"])
def send(request, server):
    """Sends one request by this way in, and returns its status, headers and body."""
    port = urlsplit(server.endpoint).port
    if request.param == "second account":
        account = Arm(server).ok("PUT", f"{ACCOUNTS}/second", {"location": "eastus"})
        port = urlsplit("//" + account["properties"]["accountEndpoint"]).port
    trust = ssl.create_default_context(cafile=server.env["BATCHITE_CA_FILE"])

    def send(method, target, headers=None):
        connection = (
            HTTPSConnection("localhost", port, context=trust)
            if request.param == "https"
            else HTTPConnection("127.0.0.1", port)
        )
        connection.request(method, target, FORM if "oauth2" in target else None, headers or {})
        with connection.getresponse() as response:
            answer = response.status, response.headers, response.read().decode()
        connection.close()
        return answer

    return send


def credentials(server):
    """The right headers for each plane."""
    secret = {"X-IDENTITY-HEADER": server.env["IDENTITY_HEADER"]}
    management = server.bearer("https://management.azure.com/")
    control = {"Authorization": f"Bearer {server.key}"}
    return {
        "batch": server.bearer(),
        "management": management,
        "identity": secret,
        "control": control,
    }


def test_no_plane_answers_without_a_credential(server, send):
    wrong = {"Authorization": "Bearer d3Jvbmc=", "X-IDENTITY-HEADER": "d3Jvbmc="}
    for plane, method, target in GUARDED:
        status, _, body = send(method, target)
        assert status == REFUSAL[plane], target
        assert server.key not in body
        assert send(method, target, wrong)[0] in (401, 403), target


def test_a_foreign_host_or_origin_is_refused_even_with_a_credential(server, send):
    right = credentials(server)
    requests = [(method, target, right[plane]) for plane, method, target in GUARDED]
    for method, target, headers in requests + [("GET", target, {}) for target in PUBLIC]:
        for foreign in {"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}:
            status, _, body = send(method, target, headers | foreign)
            assert (status, "Forbidden" in body) == (403, True), (target, foreign)


def test_no_answer_lets_another_site_read_it(send):
    preflight = {"Origin": "http://other.test", "Access-Control-Request-Method": "POST"}
    for target in PUBLIC + [target for _, _, target in GUARDED]:
        for headers in send("OPTIONS", target, preflight)[1], send("GET", target)[1]:
            assert not [name for name in headers if name.lower().startswith("access-control")]


def test_what_is_public_holds_no_secret(server, send):
    for target in PUBLIC:
        status, _, body = send("GET", target)
        assert status == 200, target
        assert server.key not in body
        assert server.env["IDENTITY_HEADER"] not in body


def test_what_a_task_holds_does_not_open_the_control_plane(server, send):
    right = credentials(server)
    assert send("GET", "/_batchite/clock", right["control"])[0] == 200
    for held in right["batch"], {"Authorization": f"Bearer {server.env['IDENTITY_HEADER']}"}:
        assert send("GET", "/_batchite/clock", held)[0] == 403
