"""Calls that several tests of signing in make."""

from support import Client

POOL = {
    "id": "p",
    "vmSize": "Standard_D2s_v3",
    "targetDedicatedNodes": 2,
    "virtualMachineConfiguration": {
        "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"},
        "nodeAgentSKUId": "batch.node.ubuntu 24.04",
    },
}


def run_job_manager(client: Client, command_line: str) -> str:
    """Runs the job `j`, whose manager has a token, and returns what the manager printed."""
    manager = {
        "id": "manager",
        "commandLine": command_line,
        "killJobOnCompletion": False,
        "authenticationTokenSettings": {"access": ["job"]},
    }
    job = {"id": "j", "poolInfo": {"poolId": "p"}, "jobManagerTask": manager}
    assert client.call("POST", "/pools", POOL).status == 201
    assert client.call("POST", "/jobs", job).status == 201
    assert client.control("POST", "/_batchite/wait", {"timeout": "PT60S"}).status == 200
    assert client.call("GET", "/jobs/j/tasks/manager/files/stderr.txt").content.decode() == ""
    return client.call("GET", "/jobs/j/tasks/manager/files/stdout.txt").content.decode()
