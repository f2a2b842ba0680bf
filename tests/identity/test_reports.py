"""No signature, key or token reaches what batchite says about a run."""

import base64
import json
import os
import shlex

from identity.calls import WORKER, token_of
from wire.batch import Batch, task

SIGNATURE = "c2lnbmF0dXJl%2BSECRET%3D"
STORAGE_KEY = base64.b64encode(bytes(range(64))).decode()
REPORTS = [
    "summary", "why", "why?job=j&task=fetch", "status", "requests", "requests/latest", "events",
    "notices", "report", "pools/p", "pools/p/timeline", "jobs/j", "jobs/j/tasks",
    "troubles", "troubles?job=j&task=fetch", "jobs/j/tasks/fetch",
    "jobs/j/tasks/print/output", "batch/jobs/j/tasks?api-version=2025-06-01",
    "batch/jobs/j/tasks/print/files/stderr.txt?api-version=2025-06-01",
]  # fmt: skip


def everything_said(server):
    said = ""
    for name in REPORTS:
        response = server.control("GET", f"/_batchite/{name}")
        assert response.status == 200, (name, response.content)
        if "json" in response.headers["Content-Type"]:
            assert response.json is not None
        said += response.content.decode()
    return said + server.log()


def test_reports_hide_what_tasks_were_given_and_what_they_print(serve):
    batch = Batch(server := serve("--log-level", "debug"))
    url = f"{server.endpoint}/c/b?sv=1&sig={SIGNATURE}&sp=r"
    given = [server.key, server.env["IDENTITY_HEADER"], token_of(server), STORAGE_KEY, url]
    script = f"printenv IDENTITY_HEADER >&2; echo {shlex.join(given)} >&2; exit 1"
    batch.submit(
        task("fetch", resourceFiles=[{"httpUrl": url, "filePath": "b"}]),
        task("print", shlex.join(["/bin/sh", "-c", script])),
        identity=WORKER,
    )
    assert SIGNATURE in json.dumps(batch.finished("fetch")), "Batch's own answers are as Azure's"
    batch.finished("print")
    of_task = batch.ok("GET", "/jobs/j/tasks/print/files/stderr.txt").content.decode().split()[0]

    said = everything_said(server)
    assert "sv=1&sig=(hidden)&sp=r" in said
    for secret in (*given[:-1], SIGNATURE, of_task):
        assert secret[-20:] not in said


def test_the_request_log_hides_secret_variables_and_escaped_signatures(serve):
    batch = Batch(server := serve("--tasks", "simulated"))
    variables = {"DB_PASSWORD": "SECRET", "apiKey": "SECRET", "KEYBOARD": "shown"}
    batch.submit(task(environmentSettings=[{"name": n, "value": v} for n, v in variables.items()]))
    batch.post("/jobs/j/tasks", rb'{"id": "u", "commandLine": "get ?a\u0026sig=a\u002BSECRET"}')

    requests = server.control("GET", "/_batchite/requests").content.decode()
    assert "shown" in requests
    assert "SECRET" not in requests


def test_a_refused_signature_goes_only_to_its_sender(serve):
    server = serve("--log-level", "debug")
    signature = base64.b64encode(os.urandom(32)).decode()
    refused = server.call(
        "GET", "/pools", None, {"Authorization": f"SharedKey batchite:{signature}"}
    )
    assert signature in refused.content.decode()

    said = server.log() + server.control("GET", "/_batchite/requests").content.decode()
    assert "MAC signature" in said
    assert signature not in said


def test_a_password_is_hidden_whatever_signs_it_holds(serve):
    batch = Batch(server := serve("--tasks", "simulated"))
    batch.submit(task(command='mount -o "password=p@ss!$SECRET#,vers=3" password=a&SECRET shown'))
    for name in ("requests", "jobs/j/tasks"):
        said = json.dumps(server.control("GET", f"/_batchite/{name}").json)
        assert "password=(hidden),vers=3" in said
        assert "password=(hidden) shown" in said
