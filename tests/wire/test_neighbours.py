"""Tasks share memory and validation with their neighbours, and no client can tell."""

import json
import random

import pytest

from support.workload import add_job, add_pool, post, wait_for_job

URL = "https://account.blob.core.windows.net"
STAMPS = ("odata.metadata", "url", "eTag", "lastModified", "creationTime", "stateTransitionTime")


@pytest.fixture
def server(serve):
    return serve(config={"clock": "manual"})


def varied_members(choose, number):
    name = choose(["", "a", "aa", "aba", "é", "è", f"in-{number}.txt", "x" * 300 + str(number)])
    output = {
        "filePattern": f"{name}*",
        "destination": {"container": {"containerUrl": f"{URL}/out", "path": name}},
        "uploadOptions": {"uploadCondition": choose(["taskSuccess", "taskFailure"])},
    }
    return {
        "displayName": name,
        "resourceFiles": [{"httpUrl": f"{URL}/{name}", "filePath": f"f{name}"}] * choose([0, 1, 3]),
        "outputFiles": [output],
        "environmentSettings": [{"name": "A", "value": name}, {"name": "B"}],
        "userIdentity": {"autoUser": {"elevationLevel": choose(["admin", "nonadmin"])}},
        "dependsOn": {"taskIds": [name], "taskIdRanges": [{"start": -number, "end": number}]},
        "exitConditions": {"default": {"dependencyAction": choose(["block", "satisfy"])}},
        "multiInstanceSettings": {"coordinationCommandLine": name},
        "constraints": {"maxTaskRetryCount": choose([-1, 2])},
        "containerSettings": {
            "imageName": "image",
            "containerHostBatchBindMounts": [{"isReadOnly": choose([True, False])}],
        },
        "fromTheFuture": {"name": name},
    }


def varied_tasks(count):
    """Each is like the one before it, but for none, one or a few of its members."""
    choose = random.Random(1).choice
    task = {}
    for number in range(count):
        members = varied_members(choose, number)
        for _ in range(choose([0, 0, 1, 1, 4])):
            name = choose(list(members))
            if task.pop(name, None) is None or choose([True, False]):
                task[name] = members[name]
        yield {"id": f"t{number}", "commandLine": choose(["a", 'b "é" \\', "c" * 40])} | task


def shown(server, job, id):
    answer = server.call("GET", f"/jobs/{job}/tasks/{id}?api-version=2099-01-01")
    assert answer.status == 200
    return [member for member in answer.json.items() if member[0] not in STAMPS]


def test_a_task_reads_the_same_with_neighbours_as_alone(server):
    tasks = list(varied_tasks(100))
    for job in "singly", "together", *(task["id"] for task in tasks):
        add_job(server, job, "p", usesTaskDependencies=True)
    post(server, "/jobs/together/addtaskcollection?api-version=2099-01-01", {"value": tasks})
    for task in tasks:
        id = task["id"]
        for job in "singly", id:
            post(server, f"/jobs/{job}/tasks?api-version=2099-01-01", task)
        assert shown(server, "singly", id) == shown(server, "together", id) == shown(server, id, id)


def test_each_task_runs_with_its_own_settings(serve):
    server = serve()
    add_pool(server, "p", 1)
    add_job(server, "j", "p")
    for name in "abbc":
        variables = [{"name": "NAME", "value": name}]
        id = f"{name}{len(server.call('GET', '/jobs/j/tasks').json['value'])}"
        task = {"id": id, "commandLine": "printenv NAME", "environmentSettings": variables}
        post(server, "/jobs/j/tasks", task)
    wait_for_job(server, "j")
    for id in "a0", "b1", "b2", "c3":
        printed = server.call("GET", f"/jobs/j/tasks/{id}/files/stdout.txt").content
        assert printed.decode() == f"{id[0]}\n"


def add_text(server, items, ending=b"]}"):
    add_job(server, "j", "p")
    return server.call("POST", "/jobs/j/addtaskcollection", b'{"value": [' + items + ending)


def test_alike_tasks_fail_one_by_one(server):
    ids = ["not valid", "a", "b", "", "c", "A", "d"]
    items = ", ".join(json.dumps({"commandLine": f"echo {id}", "id": id}) for id in ids)
    results = add_text(server, items.encode()).json["value"]
    assert [result["taskId"] for result in results] == ids
    assert [result["taskId"] for result in results if result["status"] == "Success"] == list("abcd")
    listed = server.call("GET", "/jobs/j/tasks").json["value"]
    assert [task["commandLine"] for task in listed] == [f"echo {id}" for id in "abcd"]


@pytest.mark.parametrize("member", [b'"commandLine"', b'"commandline"', rb'"command\u004cine"'])
def test_alike_tasks_that_name_a_member_twice_are_read_alike(server, member):
    item = b'{"id":"%d","commandLine":"first %d",' + member + b':"second"}'
    add_text(server, b",".join(item % (number, number) for number in range(3)))
    listed = server.call("GET", "/jobs/j/tasks").json["value"]
    assert [task["commandLine"] for task in listed] == ["second"] * 3


@pytest.mark.parametrize("command", [b'"\\q"', b'"\xff"', b'"\t"', b'"a",', b'"a" "b"', b'"a'])
def test_bad_json_behind_alike_tasks_adds_none_and_names_its_place(server, command):
    items = b",\n".join(b'{"id":"t%d","commandLine":"a"}' % number for number in range(3))
    answer = add_text(server, items + b',\n{"id":"last","commandLine":%s}' % command)
    assert answer.status == 400
    assert b"line 4" in answer.content
    assert server.call("GET", "/jobs/j/tasks").json["value"] == []
