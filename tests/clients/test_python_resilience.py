"""The Python SDK, with its own retry policy, against faults and a pool that starts empty."""

import pytest
from azure.batch import BatchClient, models
from azure.core.credentials import AzureNamedKeyCredential
from azure.core.exceptions import ResourceExistsError

from support import wait_until

JOB = models.BatchJobCreateOptions(id="j", pool_info=models.BatchPoolInfo(pool_id="p"))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def batch(server):
    with BatchClient(
        server.endpoint, AzureNamedKeyCredential(server.account, server.key)
    ) as client:
        yield client


def statuses(server, operation):
    log = server.control("GET", f"/_batchite/requests?operation={operation}").json
    return [request["status"] for request in log["value"]]


@pytest.mark.parametrize(
    ("fault", "first"),
    [
        ({"kind": "error", "status": 429}, 429),
        ({"kind": "error", "status": 500}, 500),
        ({"kind": "error", "status": 503}, 503),
        ({"kind": "drop"}, 0),
    ],
)
def test_a_read_survives(server, batch, fault, first):
    batch.create_job(JOB)
    server.control("POST", "/_batchite/faults", fault | {"operation": "Job_Get"})

    assert batch.get_job("j").id == "j"
    assert statuses(server, "Job_Get") == [first, 200]


def test_a_read_survives_latency_past_its_timeout(server, batch):
    batch.create_job(JOB)
    server.control("POST", "/_batchite/faults", {"kind": "latency", "delay": "PT1M"})

    assert batch.get_job("j", read_timeout=1).id == "j"
    # The first was carried out too, though its answer never arrived.
    assert statuses(server, "Job_Get") == [200, 200]
    assert server.control("GET", "/_batchite/faults").json["value"][0]["strikes"] == 1


def test_a_read_waits_for_a_slow_answer(server, batch):
    server.control("POST", "/_batchite/faults", {"kind": "latency", "delay": "PT0.2S"})

    assert list(batch.list_jobs()) == []
    assert statuses(server, "Job_List") == [200]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_write_survives(server, batch, status):
    server.control("POST", "/_batchite/faults", {"kind": "error", "status": status})

    batch.create_job(JOB)
    assert statuses(server, "Job_Add") == [status, 201]


def test_a_retried_write_that_had_been_applied_collides_with_itself(server, batch):
    server.control("POST", "/_batchite/faults", {"kind": "error", "afterWrite": True})

    with pytest.raises(ResourceExistsError, match="JobExists"):
        batch.create_job(JOB)
    assert statuses(server, "Job_Add") == [503, 409]


def test_adding_tasks_in_bulk_survives_a_write_that_had_been_applied(server, batch):
    batch.create_job(JOB)
    server.control("POST", "/_batchite/faults", {"kind": "error", "afterWrite": True})

    batch.create_tasks(
        "j", [models.BatchTaskCreateOptions(id=f"t{n}", command_line="true") for n in range(5)]
    )
    assert statuses(server, "Task_AddCollection") == [503, 200]
    assert batch.get_job_task_counts("j").task_counts.active == 5


def test_a_program_on_a_pool_that_starts_empty_needs_no_help(batch):
    image = {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
    batch.create_pool(
        {
            "id": "p",
            "vmSize": "Standard_D2s_v3",
            "virtualMachineConfiguration": {
                "imageReference": image,
                "nodeAgentSKUId": "batch.node.ubuntu 24.04",
            },
            "enableAutoScale": True,
            "autoScaleFormula": "tasks = max($PendingTasks.GetSample(TimeInterval_Minute * 15));"
            "$TargetDedicatedNodes = min(tasks, 3);",
        }
    )
    batch.create_job(JOB)
    batch.create_tasks(
        "j", [models.BatchTaskCreateOptions(id=f"t{n}", command_line=f"echo {n}") for n in range(9)]
    )

    wait_until(lambda: batch.get_job_task_counts("j").task_counts.succeeded == 9)
    assert b"".join(batch.download_task_file("j", "t8", "stdout.txt")) == b"8\n"
    assert batch.get_pool("p").current_dedicated_nodes == 3
