"""Pools, jobs and tasks by the thousand, and what they cost the process that holds them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from support.client import Body, Client

_UBUNTU = {
    "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"},
    "nodeAgentSKUId": "batch.node.ubuntu 24.04",
}


def post(client: Client, path: str, body: Body = None) -> bytes:
    response = client.call("POST", path, body)
    assert response.status < 300, response.content
    return response.content


def add_pool(client: Client, name: str, nodes: int, **members: Any) -> None:
    machine = {"vmSize": "Standard_D2s_v3", "virtualMachineConfiguration": _UBUNTU}
    post(client, "/pools", {"id": name, "targetDedicatedNodes": nodes} | machine | members)


def add_job(client: Client, name: str, pool: str, **members: Any) -> None:
    post(client, "/jobs", {"id": name, "poolInfo": {"poolId": pool}} | members)


def plain_task(number: int) -> str:
    return f'{{"id":"t{number}","commandLine":"/bin/true"}}'


def collections(count: int, task: Callable[[int], str] = plain_task) -> list[bytes]:
    """The bodies that add `count` tasks. `task` gives the JSON of each by its number."""
    hundreds = (range(first, min(first + 100, count)) for first in range(0, count, 100))
    return [f'{{"value":[{",".join(map(task, numbers))}]}}'.encode() for numbers in hundreds]


def add_tasks(client: Client, job: str, bodies: list[bytes]) -> None:
    for body in bodies:
        post(client, f"/jobs/{job}/addtaskcollection", body)


def task_counts(client: Client, job: str) -> dict[str, int]:
    return dict(client.call("GET", f"/jobs/{job}/taskcounts").json["taskCounts"])


def wait_for_job(client: Client, job: str) -> None:
    response = client.control("POST", "/_batchite/wait", {"job": job, "timeout": "PT50S"})
    assert response.status == 200, response.content


def pages(client: Client, path: str) -> Iterator[bytes]:
    """Each page of a list, unparsed, so that the client costs little."""
    while True:
        response = client.call("GET", path)
        assert response.status == 200, response.content
        yield response.content
        _, found, link = response.content.rpartition(b'],"odata.nextLink":"')
        if not found:
            return
        path = link.removesuffix(b'"}').decode()


def resident_mib(process: int, peak: bool = False) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024


def descriptors(process: int) -> int:
    return len(list(Path(f"/proc/{process}/fd").iterdir()))
