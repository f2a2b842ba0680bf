"""The text that fixtures show when a test fails."""

MACHINE = {
    "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"},
    "nodeAgentSKUId": "batch.node.ubuntu 24.04",
}


def with_tasks(serve, rules, ids):
    server = serve(config={"clock": "manual", "tasks": "simulated", "rules": rules})
    pool = {"id": "p", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 1}
    server.call("POST", "/pools", pool | {"virtualMachineConfiguration": MACHINE})
    server.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}})
    tasks = [{"id": id, "commandLine": f"run {id}"} for id in ids]
    server.call("POST", "/jobs/j/addtaskcollection", {"value": tasks})
    server.advance("PT1M")
    return server


def summary_of(server):
    return server.control("GET", "/_batchite/summary").json["text"].splitlines()


def test_failed_tasks_come_first_with_the_end_of_their_stderr(serve):
    noise = "".join(f"line {number}\n" for number in range(1000))
    rules = [
        {"match": {"task": "broken"}, "exitCode": 3, "stderr": noise},
        {"match": {"task": "also-slow"}, "duration": "PT1H"},
    ]
    server = with_tasks(serve, rules, ["fine", "broken", "also-slow"])
    server.control("POST", "/_batchite/faults", {"kind": "drop"})

    fault, unrest, *tasks = summary_of(server)

    assert fault == 'fault {"kind":"drop"}: active, strikes: 0'
    assert unrest.startswith("job j has 1 task")
    assert tasks == [
        "task j/broken: failed, exit code 3",
        "  $ run broken",
        *(f"  | line {number}" for number in range(990, 1000)),
        "task j/also-slow: running",
        "  $ run also-slow",
    ]


def test_it_stops_at_twenty_tasks(serve):
    lines = summary_of(with_tasks(serve, [{"exitCode": 1}], map(str, range(30))))

    assert sum(line.startswith("task j/") for line in lines) == 20
    assert lines[-1].startswith("Only the first 20")


def test_it_is_empty_when_all_went_well(serve):
    assert summary_of(with_tasks(serve, [], ["fine"])) == []


def test_it_says_why_a_task_is_stuck(serve):
    server = serve("--tasks", "simulated")
    server.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "wrkers"}})
    server.call("POST", "/jobs/j/tasks", {"id": "t", "commandLine": "run"})
    assert any(line.startswith("[PoolNotFound] Job j names") for line in summary_of(server))


def test_why_tells_failures_apart_and_offers_a_cure_that_works(serve):
    rules = [{"match": {"task": "c"}, "exitCode": 2}, {"exitCode": 1}]
    server = with_tasks(serve, rules, ["a", "b", "c"])
    server.call("POST", "/jobs/j/terminate")
    found = server.control("GET", "/_batchite/why?job=j").json["value"]
    failed = [each for each in found if each["code"] == "Failed"]
    assert [(each["task"], each["tasks"]) for each in failed] == [("a", 2), ("c", 1)]
    assert all("new job" in each["cure"] for each in failed)
