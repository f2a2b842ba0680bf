"""The logs of events and requests, and waiting for rest."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen

import pytest

from support import Client


def other_client(batch):
    return Client(batch.server.endpoint, batch.server.account, batch.server.key)


def test_events_tell_a_tasks_story(still):
    still.add_pool(targetDedicatedNodes=1)
    still.add_job("work")
    still.server.advance("PT2H")

    events = still.control("GET", "events?kind=task&owner=J&id=t*").json["value"]
    assert [(event["event"], event["time"]) for event in events] == [
        ("active", "2030-01-01T00:00:00Z"),
        ("running", "2030-01-01T00:00:00Z"),
        ("completed", "2030-01-01T01:00:00Z"),
    ]
    assert "task j/t0 completed: success, exit code 0" in still.server.log()


def test_requests_show_what_was_sent_but_no_credential(still):
    still.add_job(priority=5)
    still.server.call("GET", "/pools/none")

    answer = still.control("GET", "requests")
    sent, refused = answer.json["value"]
    assert (sent["operation"], sent["status"]) == ("Job_Add", 201)
    assert json.loads(sent["body"])["priority"] == 5
    assert (refused["operation"], refused["error"]) == ("Pool_Get", "PoolNotFound")
    assert b"SharedKey" not in answer.content


def test_following_returns_when_a_match_comes(still):
    with ThreadPoolExecutor() as background:
        follower = other_client(still)
        answer = background.submit(follower.control, "GET", "/_batchite/events?kind=job&wait=PT1M")
        still.add_pool()
        still.add_job()
        assert [event["id"] for event in answer.result().json["value"]] == ["j"]
        follower.close()


def test_the_log_is_bounded_and_says_what_a_reader_missed(scene):
    batch = scene(clock="manual", tasks="simulated", logLevel="off")
    batch.add_pool(targetDedicatedNodes=4000)

    page = batch.control("GET", "events").json
    assert page["missed"] > 0
    assert page["value"][0]["number"] == page["missed"] + 1
    count = len(page["value"])
    while page["more"]:
        page = batch.control("GET", f"events?after={page['next']}").json
        count += len(page["value"])
    assert count == 10_000

    batch.control("POST", "reset")
    page = batch.control("GET", "events").json
    assert (page["value"], page["missed"]) == ([], 0)


@pytest.mark.parametrize("query", ["after=-1", "wait=5", "wait=PT1H", "colour=red"])
def test_a_bad_query_names_its_parameter(still, query):
    answer = still.control("GET", f"events?{query}")

    assert answer.status == 400
    assert answer.json["values"][0]["value"] == query.split("=")[0]


def test_a_wait_ends_when_another_client_moves_the_clock(still):
    still.add_pool(targetDedicatedNodes=1)
    still.add_job("work")
    with ThreadPoolExecutor() as background:
        waiter = other_client(still)
        answer = background.submit(waiter.control, "POST", "/_batchite/wait", {"pool": "p"})
        still.server.advance("PT1H")
        assert answer.result().json == {"now": "2030-01-01T01:00:00Z"}
        waiter.close()


def test_a_task_blocked_for_good_is_at_rest(scene):
    batch = scene()
    batch.add_pool(targetDedicatedNodes=1)
    batch.add_job("false", usesTaskDependencies=True)
    batch.post(
        "/jobs/j/tasks", {"id": "b", "commandLine": "true", "dependsOn": {"taskIds": ["t0"]}}
    )
    batch.wait()

    counts = batch.get("/jobs/j/taskcounts")["taskCounts"]
    assert (counts["failed"], counts["active"]) == (1, 1)


def test_waiting_for_what_does_not_exist_is_refused(still):
    assert still.control("POST", "wait", {"job": "none"}).json["code"] == "JobNotFound"
    assert still.control("POST", "wait", {"pool": "none"}).json["code"] == "PoolNotFound"


def test_the_request_log_hides_secrets(still):
    still.add_pool(userAccounts=[{"name": "me", "password": "hunter2"}])

    answer = still.control("GET", "requests")
    assert json.loads(answer.json["value"][0]["body"])["userAccounts"][0]["name"] == "me"
    assert b"hunter2" not in answer.content


def test_a_log_that_nobody_reads_stops_nothing(program):
    command = [program, "serve", "--json", "--port", "0", "--key", "a2V5", "--tasks", "simulated"]
    environment = os.environ | {"XDG_CONFIG_HOME": "/dev/null"}
    with Popen(command, stdout=PIPE, stderr=PIPE, env=environment) as process:
        client = Client(json.loads(process.stdout.readline())["endpoint"], "batchite", "a2V5")
        try:
            statuses = {client.call("GET", f"/pools/{'p' * 2000}").status for _ in range(100)}
        finally:
            client.close()
            process.terminate()
        assert (statuses, process.wait(timeout=30)) == ({404}, 0)
