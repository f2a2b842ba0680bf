"""A job manager that adds one task with each of its credentials."""

import os
import time
from typing import Any

from azure.batch import BatchClient, models
from azure.core.credentials import AccessToken
from azure.identity import DefaultAzureCredential


class TaskToken:
    def get_token(self, *scopes: str, **options: Any) -> AccessToken:
        return AccessToken(os.environ["AZ_BATCH_AUTHENTICATION_TOKEN"], int(time.time()) + 3600)


credentials: dict[str, Any] = {"by-token": TaskToken(), "by-identity": DefaultAzureCredential()}
for name, credential in credentials.items():
    BatchClient(os.environ["AZ_BATCH_ACCOUNT_URL"], credential).create_task(
        os.environ["AZ_BATCH_JOB_ID"],
        models.BatchTaskCreateOptions(id=name, command_line="true"),
    )
