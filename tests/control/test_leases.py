"""The lease by which a fixture has a running emulator to itself for one test."""

import json
import os
import select
import subprocess
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from support import Client

LEASE = "/_batchite/lease"


@pytest.fixture
def connect():
    with ExitStack() as clients:
        yield lambda it: clients.enter_context(closing(Client(it.endpoint, it.account, it.key)))


def fails_strict(client):
    return client.control("GET", "/_batchite/verdict").json["failsStrict"]


def leave_a_notice(client):
    assert client.control("POST", "/_batchite/faults", {"kind": "preempt"}).status == 201


def test_a_lease_lasts_as_long_as_its_connection(serve, connect):
    server = serve()
    first, second = connect(server), connect(server)
    lost = first.control("POST", LEASE, {}).json["id"]
    assert second.control("POST", LEASE, {}).status == 409

    first.close()
    server.wait_until(lambda: second.control("POST", LEASE, {}).status == 201)

    answer = first.control("DELETE", f"{LEASE}/{lost}")
    assert (answer.status, b"has lost the emulator" in answer.content) == (409, True)
    assert first.control("POST", LEASE, {}).status == 409


@pytest.mark.parametrize("keeps_data", [False, True])
def test_a_hold_is_answered_when_the_lease_ends(serve, tmp_path, keeps_data):
    server = serve(*(["--data", tmp_path / "data"] if keeps_data else []))
    lease = server.control("POST", LEASE, {}).json["id"]
    with ExitStack() as holds:
        address, bearer = server.endpoint.removeprefix("http://"), f"Bearer {server.key}"
        both = [holds.enter_context(closing(HTTPConnection(address, timeout=60))) for _ in "ab"]
        for hold in both:
            hold.request("POST", f"{LEASE}/{lease}/hold", headers={"Authorization": bearer})
        # The later one replaces the earlier, whose answer shows that both have come.
        assert len(select.select([hold.sock for hold in both], [], [], 60)[0]) == 1
        assert server.control("POST", "/_batchite/reset").status == 200
        assert server.control("DELETE", f"{LEASE}/{lease}").status == 200
        assert [hold.getresponse().status for hold in both] == [200, 200]


def test_a_test_inherits_strict_and_has_its_own_verdict(serve):
    server = serve("--strict")
    leave_a_notice(server)
    for options, fails in [({}, True), ({"strict": False}, False)]:
        lease = server.control("POST", LEASE, options).json["id"]
        assert not fails_strict(server)
        leave_a_notice(server)
        assert fails_strict(server) == fails
        assert server.control("DELETE", f"{LEASE}/{lease}").status == 200

    assert server.stop() == 3  # For its own notice, from before the tests.


def test_a_refused_lease_resets_nothing(serve):
    server = serve()
    leave_a_notice(server)
    assert server.control("POST", LEASE, {"clock": "manual"}).status == 400
    assert server.send("POST", LEASE, b"{}").status == 403
    assert len(server.notices()) == 1


def test_only_the_key_opens_a_lease_call(serve, program):
    server = serve()
    link = subprocess.check_output(
        [program, "dashboard", "--port", server.endpoint.rpartition(":")[2]],
        env=os.environ | {"XDG_CONFIG_HOME": server.config_home},
        text=True,
    )
    dashboard = {"Authorization": "Bearer " + link.strip().partition("#token=")[2]}
    assert server.send("GET", "/_batchite/totals", None, dashboard).status == 200
    lease = f"{LEASE}/{server.control('POST', LEASE, {}).json['id']}"
    calls = [("POST", LEASE), ("DELETE", lease)]
    calls += [("POST", f"{lease}/{name}") for name in ("hold", "environment", "credential")]
    for headers in ({}, server.bearer(), dashboard):
        assert {server.send(*call, b"{}", headers).status for call in calls} == {403}


def test_the_environment_keeps_the_clients_own_settings(serve):
    server = serve("--intercept", "--allow-host", "batch.test")
    lease = server.control("POST", LEASE, {}).json["id"]
    answer = server.send(
        "POST",
        f"{LEASE}/{lease}/environment",
        rb'{"folder": "C:\\a b", "variables": {"JAVA_TOOL_OPTIONS": "-Xmx1g"}}',
        {"Authorization": f"Bearer {server.key}", "Host": "batch.test:7"},
    ).json

    env = answer["env"]
    assert env.keys() == server.env.keys()
    assert env["AZURE_BATCH_ENDPOINT"] == "https://batch.test:7"
    assert env["HTTPS_PROXY"] == env["https_proxy"] == "http://batch.test:7"
    assert env["SSL_CERT_FILE"].removeprefix("C:\\a b/") in answer["files"]
    java = r'-Xmx1g -Djavax.net.ssl.trustStore="C:\a b/bundle.jks"'
    assert env["JAVA_TOOL_OPTIONS"].startswith(java)
    assert "-Dhttps.proxyPort=7" in env["JAVA_TOOL_OPTIONS"]


def environment_of(server, host, variables):
    lease = server.control("POST", LEASE, {}).json["id"]
    body = json.dumps({"folder": "/trust", "variables": variables}).encode()
    headers = {"Authorization": f"Bearer {server.key}", "Host": host}
    return server.send("POST", f"{LEASE}/{lease}/environment", body, headers).json["env"]


def test_the_environment_names_port_80_for_https(serve):
    env = environment_of(serve(), "127.0.0.1", {})
    assert env["AZURE_BATCH_ENDPOINT"] == "https://localhost:80"


def test_java_does_not_read_the_bundle_as_the_clients_own_kind_of_store(serve):
    store = "-Djavax.net.ssl.trustStore"
    own = f"{store}Type=Windows-ROOT {store}Provider=SunMSCAPI {store}Password=mine"
    env = environment_of(serve(), "localhost:7", {"JAVA_TOOL_OPTIONS": own})
    last = dict(word.split("=") for word in env["JAVA_TOOL_OPTIONS"].split())
    assert [last[store + name] for name in ("Type", "Provider", "Password")] == ["JKS", "", ""]
