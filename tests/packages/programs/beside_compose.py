"""A client of the Compose file's services. It prints the output of a task, which `submit` adds."""

import os
import sys

from azure.storage.blob import BlobServiceClient

from support import Client

batch = Client("http://127.0.0.1:10100", "batchite", os.environ["BATCHITE_KEY"])

if sys.argv[1:] == ["submit"]:
    blobs = BlobServiceClient.from_connection_string("UseDevelopmentStorage=true")
    blobs.create_container("inputs").upload_blob("name.txt", b"from a blob\n")
    image = {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
    machine = {"imageReference": image, "nodeAgentSKUId": "batch.node.ubuntu 24.04"}
    pool = {"id": "p", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 1}
    batch.call("POST", "/pools", pool | {"virtualMachineConfiguration": machine})
    batch.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}})
    task = {"id": "t", "commandLine": "sh -c 'id -u; cat name.txt'"}
    inputs = [{"autoStorageContainerName": "inputs"}]
    batch.call("POST", "/jobs/j/tasks", task | {"resourceFiles": inputs})
    batch.control("POST", "/_batchite/wait", {"timeout": "PT2M"})

print(batch.call("GET", "/jobs/j/tasks/t/files/stdout.txt").content.decode(), end="")
