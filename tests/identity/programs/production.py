"""A program that knows only Azure: it makes a pool by the management SDK, and runs a task."""

import time
from typing import Any

from azure.batch import BatchClient, models
from azure.identity import DefaultAzureCredential
from azure.mgmt.batch import BatchManagementClient

SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"
POOL: Any = {
    "properties": {
        "vmSize": "Standard_D2s_v3",
        "deploymentConfiguration": {
            "virtualMachineConfiguration": {
                "imageReference": {
                    "publisher": "canonical",
                    "offer": "0001-com-ubuntu-server-jammy",
                    "sku": "22_04-lts",
                },
                "nodeAgentSkuId": "batch.node.ubuntu 22.04",
            }
        },
        "scaleSettings": {"fixedScale": {"targetDedicatedNodes": 1}},
    }
}

credential = DefaultAzureCredential()
BatchManagementClient(credential, SUBSCRIPTION).pool.create("batchite", "contoso", "p", POOL)

batch = BatchClient("https://contoso.eastus.batch.azure.com", credential)
batch.create_job(models.BatchJobCreateOptions(id="j", pool_info=models.BatchPoolInfo(pool_id="p")))
batch.create_task("j", models.BatchTaskCreateOptions(id="t", command_line="echo hello"))
while batch.get_task("j", "t").state != "completed":
    time.sleep(0.02)
print(b"".join(batch.download_task_file("j", "t", "stdout.txt")).decode(), end="")
