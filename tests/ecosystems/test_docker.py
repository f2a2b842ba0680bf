"""What the emulator does behind a container's ports and names."""

import re
from urllib.parse import unquote

import pytest

ACCOUNT = (
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/batchite"
    "/providers/Microsoft.Batch/batchAccounts/batchite"
)


@pytest.mark.parametrize("host", ["localhost:32768", "batchite:10100", "batchite"])
def test_urls_follow_a_mapped_port_or_a_service_name(serve, host):
    server = serve("--allow-host", "batchite", "--tasks", "simulated")
    image = {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
    machine = {"imageReference": image, "nodeAgentSKUId": "batch.node.ubuntu 24.04"}
    pool = {"id": "p", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 2}
    calls = [
        ("POST", "/pools", pool | {"virtualMachineConfiguration": machine}),
        ("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}}),
        ("POST", "/jobs/j/addtaskcollection", {"value": [{"id": "t", "commandLine": "true"}]}),
        ("GET", "/pools/p/nodes?maxresults=1"),
        ("GET", "/jobs/j/tasks/t"),
        ("GET", "/jobs/j/tasks/t/files"),
        ("HEAD", "/jobs/j/tasks/t/files/stdout.txt"),
        ("GET", "/adfs/.well-known/openid-configuration"),
    ]
    for call in calls:
        answer = server.call(*call, headers={"Host": host})

        assert answer.status < 300, answer.content
        shown = unquote(str(answer.headers)) + answer.content.decode()
        assert set(re.findall(r"https?://([^/\"\s]+)", shown)) == {host}, shown

    identity = {"X-IDENTITY-HEADER": server.env["IDENTITY_HEADER"]}
    token = server.send("GET", "/msi/token?resource=https://management.azure.com/", None, identity)
    headers = {"Host": host, "Authorization": f"Bearer {token.json['access_token']}"}
    account = server.send("GET", f"{ACCOUNT}?api-version=2024-07-01", None, headers)
    assert account.json["properties"]["accountEndpoint"] == host
