"""Where the plugin's options come from, and what its environment does."""

import os

import pytest
from azure.batch import BatchClient
from azure.identity import DefaultAzureCredential

pytestmark = pytest.mark.batchite(account="module", start_time="2031-01-01T00:00:00Z")


@pytest.fixture
def batch_options():
    return {"account": "fixture", "clock": "manual", "startTime": "2030-01-01T00:00:00Z"}


def test_the_module_amends_the_fixture_and_the_file(batch_emulator):
    assert batch_emulator.account == "module"
    assert batch_emulator.now().isoformat() == "2031-01-01T00:00:00+00:00"
    assert batch_emulator.send("GET", "/pools/workers").status == 200


@pytest.mark.batchite({"account": "own"}, state={})
def test_the_test_amends_the_module(batch_emulator):
    assert batch_emulator.account == "own"
    assert batch_emulator.send("GET", "/pools/workers").status == 404


def test_the_environment_signs_in(batch_env):

    batch = BatchClient(os.environ["AZURE_BATCH_ENDPOINT"], DefaultAzureCredential())
    assert [pool.id for pool in batch.list_pools()] == ["workers"]


def test_the_environment_is_put_back():
    assert "BATCHITE_ENDPOINT" not in os.environ
