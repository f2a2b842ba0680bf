"""What the user is told when a command fails because of its kind of node."""

import json

import pytest

from processes.real import sh
from support.users import ORDINARY, WITHOUT_FUSE, WITHOUT_NAMESPACES, WITHOUT_PROTECTION
from wire.batch import Batch, pool, task

ADMIN = {"userIdentity": {"autoUser": {"elevationLevel": "admin"}}}
INSTALL = "mkdir /usr/batchite-test-tool"


def why(batch, query="job=j&task=t"):
    return batch.server.control("GET", f"/_batchite/why?{query}").json["value"][0]


def failure_of(server, command, **members):
    batch = Batch(server)
    batch.submit(task(command=command, **members))
    assert batch.finished()["result"] == "failure"
    return why(batch)


def test_a_confined_task_is_told_the_cures_once_in_the_log_and_in_why(user_in):
    user = user_in(WITHOUT_NAMESPACES)
    batch = Batch(user.serve())
    batch.submit(*(task(id, f"touch {user.home}/answer") for id in "tu"))
    batch.finished("u")

    cure = why(batch)["cure"]
    for part in ("confined node", "cannot be had", "--writable DIR", "--nodes host"):
        assert part in cure
    assert "--admin-start-tasks" not in cure
    assert batch.log().count(cure) == 1
    assert f"task j/t failed. {cure}" in batch.log()
    assert "confined" not in json.dumps(batch.everything())


def test_a_script_that_expects_azures_root_is_told_of_machine_nodes(user_in):
    server = user_in(ORDINARY).serve("--nodes", "confined")
    cure = failure_of(server, "ls /mnt/batch/tasks/no-such-folder")["cure"]
    assert "Use `--nodes machine`." in cure


@pytest.mark.parametrize(
    "script",
    [
        "echo wrong >&2; exit 3",
        "touch script; ./script",
        "cat missing",
        "rm ../stderr.txt; mkfifo ../stderr.txt; exit 1",
    ],
)
def test_an_ordinary_failure_gets_no_advice(user_in, script):
    server = user_in(WITHOUT_NAMESPACES).serve()
    assert failure_of(server, sh(script))["cure"].startswith("Remove the cause")
    assert "confined node" not in server.log()


def test_a_task_that_forgot_admin_is_told_so(user_in):
    cure = failure_of(user_in(ORDINARY).serve(), INSTALL)["cure"]
    assert "elevationLevel" in cure
    assert "--writable DIR" in cure


def test_admin_on_a_host_node_is_told_that_it_is_not_root(user_in):
    user = user_in(ORDINARY)
    locked = user.folder()
    locked.chmod(0o500)
    cure = failure_of(user.serve("--nodes", "host"), f"mkdir {locked}/tool", **ADMIN)["cure"]
    assert "only your own rights. Use `--nodes machine`." in cure


def test_the_advice_on_a_start_task_outlasts_a_restart(user_in):
    user = user_in(WITHOUT_FUSE)
    data = ("--data", str(user.folder() / "data"))
    batch = Batch(user.serve(*data))
    start = {"commandLine": INSTALL, "waitForSuccess": True} | ADMIN
    batch.post("/pools", pool(nodes=1, startTask=start))
    batch.server.wait_until(lambda: why(batch, "pool=p")["code"] == "StartTaskFailed")
    assert "the start task of pool p failed. The node's system is read-only" in batch.log()
    batch.server.stop()

    cure = why(Batch(user.serve(*data)), "pool=p")["cure"]
    assert "apt install fuse-overlayfs" in cure
    assert "--admin-start-tasks simulate" in cure


def test_a_task_gets_the_advice_on_its_preparation(user_in):
    batch = Batch(user_in(WITHOUT_FUSE).serve())
    batch.submit(task(), jobPreparationTask={"commandLine": INSTALL} | ADMIN)
    batch.server.wait_until(lambda: why(batch)["code"] == "PreparationFailed")
    assert "apt install fuse-overlayfs" in why(batch)["cure"]
    assert "the preparation task of job j failed." in batch.log()


def test_with_no_protection_a_task_is_refused_with_the_cure(user_in):
    user = user_in(WITHOUT_PROTECTION)
    server = user.serve("--log-level", "warning")
    command = f"touch {user.home}/ran"
    assert "--nodes host" in failure_of(server, command)["cause"]
    assert "--nodes host" in server.log()
    assert not (user.home / "ran").exists()

    batch = Batch(user.serve("--nodes", "host"))
    batch.submit(task(command=command))
    assert batch.finished()["result"] == "success"
