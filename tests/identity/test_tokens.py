"""Who gets a token, and what it opens."""

import base64
import json
from urllib.parse import urlencode

import pytest

from identity.calls import run_job_manager

BATCH = "/pools?api-version=2025-06-01"
MANAGEMENT = "/subscriptions?api-version=2022-12-01"


def ask_managed_identity(server, secret):
    headers = {} if secret is None else {"X-IDENTITY-HEADER": secret}
    return server.send("GET", "/msi/token?resource=https://batch.core.windows.net/", None, headers)


def ask_as_client(server, secret, **changes):
    form = {"grant_type": "client_credentials", "client_id": "app", "scope": "x/.default"}
    form |= ({} if secret is None else {"client_secret": secret}) | changes
    return server.send("POST", "/contoso/oauth2/v2.0/token", urlencode(form).encode())


def token_of(server):
    return ask_managed_identity(server, server.env["IDENTITY_HEADER"]).json["access_token"]


def use(server, token, target, method="GET"):
    headers = {} if token is None else {"Authorization": f"Bearer {token}"}
    return server.send(method, target, None, headers)


def encode(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


@pytest.mark.parametrize("ask", [ask_managed_identity, ask_as_client])
def test_a_token_needs_the_secret_and_opens_both_planes(serve, ask):
    server = serve()
    for wrong in (None, "", "guess", serve().env["IDENTITY_HEADER"]):
        assert ask(server, wrong).status == 401
    for secret in (server.env["AZURE_CLIENT_SECRET"], server.key):
        token = ask(server, secret).json["access_token"]
        assert use(server, token, BATCH).status == 200
        assert use(server, token, MANAGEMENT).status == 200
        assert use(server, token, "/_batchite/clock").status == 403


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"grant_type": "password"}, "unsupported_grant_type"),
        ({"scope": ""}, "invalid_request"),
        ({"client_id": ""}, "invalid_request"),
    ],
)
def test_a_bad_request_for_a_token_is_named(serve, change, error):
    server = serve()
    response = ask_as_client(server, server.key, **change)
    assert (response.status, response.json["error"]) == (400, error)


def test_a_missing_token_is_refused(serve):
    server = serve()
    assert use(server, None, BATCH).json["code"] == "AuthenticationFailed"
    response = use(server, None, MANAGEMENT)
    assert (response.status, response.json["error"]["code"]) == (401, "AuthenticationFailed")


def test_forged_and_foreign_tokens_are_refused(serve):
    server = serve()
    header, claims, signature = token_of(server).split(".")
    for token in (
        f"{header}.{encode({'aud': 'x', 'exp': 2**40})}.{signature}",
        f"{encode({'alg': 'none'})}.{claims}.",
        f"{header}.{claims}.{signature[:-1]}",
        f"{header}.{claims}",
        "..",
        server.key,
        token_of(serve()),
    ):
        response = use(server, token, BATCH)
        assert response.status == 401, token
        assert 'error="invalid_token"' in response.headers["WWW-Authenticate"]
        assert use(server, token, MANAGEMENT).json["error"]["code"] == "InvalidAuthenticationToken"


def test_a_token_expires_by_the_wall_clock(serve):
    server = serve()
    token = token_of(server)
    server.advance("P2D")
    assert use(server, token, BATCH).status == 200

    hasty = serve("--key", server.key, "--token-lifetime", "PT0S")
    response = use(hasty, token_of(hasty), BATCH)
    assert (response.status, b"has expired" in response.content) == (401, True)
    response = use(hasty, token_of(hasty), MANAGEMENT)
    assert (response.status, response.json["error"]["code"]) == (401, "ExpiredAuthenticationToken")


def test_a_tasks_token_opens_only_its_job(serve):
    server = serve()
    token = run_job_manager(server, "printenv AZ_BATCH_AUTHENTICATION_TOKEN").strip()
    assert server.call("POST", "/jobs", {"id": "j2", "poolInfo": {"poolId": "p"}}).status == 201
    expected = {
        "/jobs/J": 200,
        "/jobs/j/tasks": 200,
        "/jobs": 403,
        "/jobs/j2": 403,
        "/jobs/j%2F..%2Fj2": 403,
        "/pools/p": 403,
        "/subscriptions": 401,
    }
    assert {
        path: use(server, token, f"{path}?api-version=2025-06-01").status for path in expected
    } == expected


def test_a_task_gets_neither_the_key_nor_the_users_java_options(serve, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dmine=1")
    server = serve()
    variables = run_job_manager(server, "env")
    assert f"IDENTITY_ENDPOINT={server.env['IDENTITY_ENDPOINT']}\n" in variables
    assert server.key not in variables
    assert "-Dmine" not in variables


def test_no_key_or_token_reaches_a_log(serve):
    server = serve("--log-level", "debug")
    secret = server.env["IDENTITY_HEADER"]
    tokens = [
        token_of(server),
        ask_as_client(server, server.key).json["access_token"],
        run_job_manager(server, "printenv AZ_BATCH_AUTHENTICATION_TOKEN").strip(),
    ]
    ask_as_client(server, secret, grant_type="password")
    server.send("POST", "/contoso/oauth2/mistyped", f"client_secret={secret}".encode())
    for token in (*tokens, tokens[0] + "x", server.key):
        use(server, token, BATCH)
        use(server, token, MANAGEMENT)

    logs = server.log()
    for name in ("requests", "events"):
        logs += server.control("GET", f"/_batchite/{name}").content.decode()
    assert "/oauth2/mistyped" in logs
    for hidden in (*tokens, secret, server.key, urlencode({"": server.key})[1:]):
        assert hidden[-30:] not in logs


def test_a_token_for_another_service_opens_nothing(serve):
    server = serve()
    answer = ask_as_client(server, server.key, scope="https://vault.azure.net/.default")
    token = answer.json["access_token"]
    assert [use(server, token, target).status for target in (BATCH, MANAGEMENT)] == [401, 401]


def test_a_secret_sent_in_a_query_is_not_logged(serve):
    server = serve()
    secret = server.env["AZURE_CLIENT_SECRET"]
    server.send("POST", f"/adfs/oauth2/token?client_secret={secret}")

    requests = server.control("GET", "/_batchite/requests").content.decode()
    assert "/adfs/oauth2/token" in requests
    assert secret not in requests + server.log()


def test_a_deleted_accounts_host_does_not_lead_to_the_default_account(serve):
    server = serve("--intercept", "--auth", "none")
    account = (
        "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/batchite"
        "/providers/Microsoft.Batch/batchAccounts/second?api-version=2024-07-01"
    )
    host = {"Host": "second.eastus.batch.azure.com"}
    server.send("PUT", account, b'{"location": "eastus"}')
    assert server.send("GET", BATCH, None, host).status == 200

    server.send("DELETE", account)
    assert server.send("GET", BATCH, None, host).status == 404


def test_the_default_account_can_have_a_programs_own_names(serve):
    server = serve("--subscription", "1-2", "--resource-group", "prod", "--account", "contoso")
    token = token_of(server)
    group = "/subscriptions/1-2/resourceGroups/prod"
    account = f"{group}/providers/Microsoft.Batch/batchAccounts/contoso"

    assert use(server, token, f"{account}?api-version=2024-07-01").json["id"] == account
    assert [each["id"] for each in use(server, token, MANAGEMENT).json["value"]] == [
        "/subscriptions/1-2"
    ]
    assert use(server, token, f"{group}?api-version=2021-04-01", "DELETE").status == 409
