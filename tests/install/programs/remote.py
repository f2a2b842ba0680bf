"""Tests on one remote emulator, which was started with a manual clock and a seeded job."""

import os
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from azure.batch import BatchClient
from azure.identity import DefaultAzureCredential

import batchite

ADDRESS = os.environ["BATCHITE_REMOTE"].strip()


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_starts_afresh(batch_emulator, batch_client, turn):
    assert batch_emulator.endpoint == ADDRESS
    assert batch_emulator.now().year == 2030
    batch_client.create_task("j", {"id": "t", "commandLine": "echo remote"})
    batch_emulator.wait_until_at_rest()
    assert b"".join(batch_client.download_task_file("j", "t", "stdout.txt")) == b"remote\n"
    batch_emulator.advance(timedelta(days=400))


def test_the_environment_signs_in(batch_env):
    port = ADDRESS.rpartition(":")[2]
    assert batch_env["AZURE_BATCH_ENDPOINT"] == f"https://localhost:{port}"
    assert Path(batch_env["SSL_CERT_FILE"]).parent.parent == Path(os.environ["TMPDIR"])
    batch = BatchClient(batch_env["AZURE_BATCH_ENDPOINT"], DefaultAzureCredential())
    assert [job.id for job in batch.list_jobs()] == ["j"]


def test_send_reaches_both_apis_and_is_no_look(batch_emulator):
    send = batch_emulator.send
    assert send("GET", "/subscriptions?api-version=2022-12-01").status == 200
    assert send("DELETE", "/jobs/j").status == 202
    again = send("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}})
    assert again.json()["code"] == "JobBeingDeleted"
    batch_emulator.add_fault("drop")
    assert send("GET", "/jobs").status == 0
    assert [sent["status"] for sent in batch_emulator.requests()] == [200, 202, 409, 0]


def test_a_second_emulator_is_refused(batch_emulator):
    batch_emulator.advance(timedelta(days=400))
    with pytest.raises(batchite.RequestError, match="Another test is using"):
        batchite.Emulator()
    assert batch_emulator.now().year == 2031


def test_a_closed_emulator_cannot_touch_the_next():
    with batchite.Emulator(clock="manual") as first:
        pass
    with batchite.Emulator(), pytest.raises(RuntimeError, match="closed"):
        first.reset()
    with pytest.raises(RuntimeError, match="closed"):
        first.environment()  # And it leaves no folder.


@pytest.mark.parametrize("kind", [ConnectionAbortedError, BrokenPipeError])
def test_each_systems_broken_connection_is_a_drop(batch_emulator, monkeypatch, kind):
    with monkeypatch.context() as patch:
        patch.setattr("http.client.HTTPConnection.send", Mock(side_effect=kind))
        assert batch_emulator.send("GET", "/jobs", headers={"Authorization": "x"}).status == 0
        with pytest.raises(ConnectionError, match="BATCHITE_REMOTE") as raised:
            batch_emulator.now()
    assert batch_emulator.key not in str(raised.getrepr(funcargs=True, truncate_args=False))


def test_a_target_that_is_not_escaped_is_a_bad_argument(batch_emulator):
    with pytest.raises(ValueError, match="jobs/a b"):
        batch_emulator.control("GET", "jobs/a b")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"clock": "real"}, "clock: a test cannot change"),
        ({"tasks": "simulated"}, "tasks: a test cannot change"),
        ({"config": "batchite.json"}, "start it with --config"),
        ({"clok": "manual"}, 'nearest known one is "clock"'),
        ({"allowNotice": ["Typo"]}, "allowNotice"),
    ],
)
def test_options_that_need_a_restart_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        batchite.Emulator(options)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("BATCHITE_KEY", "", "needs the emulator's key"),
        ("BATCHITE_KEY", "b3RoZXI=", "not this emulator's key"),
        ("BATCHITE_REMOTE", "127.0.0.1:1", "must be an address such as"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    with pytest.raises((ValueError, batchite.RequestError), match=words):
        batchite.Emulator()


@pytest.mark.batchite(strict=True)
def test_fails_on_a_notice_from_before_a_reset(batch_emulator):
    batch_emulator.add_fault("preempt")
    batch_emulator.reset()


@pytest.mark.batchite(strict=True)
def test_the_last_tests_notice_is_not_this_ones(batch_emulator):
    assert batch_emulator.notices() == []


def test_the_library_is_not_loaded():
    assert "libbatchite" not in Path("/proc/self/maps").read_text()
