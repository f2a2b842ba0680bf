"""Prints the output of the task that the recipes run."""

import os

from azure.batch import BatchClient
from azure.core.credentials import AzureNamedKeyCredential

key = AzureNamedKeyCredential(
    os.environ["AZURE_BATCH_ACCOUNT"], os.environ["AZURE_BATCH_ACCESS_KEY"]
)
batch = BatchClient(os.environ["AZURE_BATCH_ENDPOINT"], key)
output = b"".join(batch.download_task_file("greetings", "hello", "stdout.txt"))
print("The task said:", output.decode(), end="")
