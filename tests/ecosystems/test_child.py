"""`batchite child`, on which the Java and Node packages stand."""

import json
import subprocess
from contextlib import closing

import pytest

from support import Client, wait_until
from support.outside import descendants_of, is_running, user_environment

MACHINE = {
    "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"},
    "nodeAgentSKUId": "batch.node.ubuntu 24.04",
}
POOL = {"id": "p", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 1}


def test_it_ends_with_its_input_and_leaves_nothing(program, tmp_path):
    home = {name: str(tmp_path) for name in ("HOME", "XDG_CONFIG_HOME", "TMPDIR")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "child"], env=user_environment(home), **pipes) as child:
        child.stdin.write(b"{}\0what follows is ignored")
        child.stdin.flush()
        ready = json.loads(child.stdout.readline())
        with closing(Client(ready["endpoint"], ready["account"], ready["key"])) as batch:
            batch.call("POST", "/pools", POOL | {"virtualMachineConfiguration": MACHINE})
            batch.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}})
            batch.call("POST", "/jobs/j/tasks", {"id": "t", "commandLine": "sleep 600"})
        # The supervisor, and the task.
        wait_until(lambda: len(descendants_of(child.pid)) >= 2)
        started = descendants_of(child.pid)

        child.stdin.close()

        assert child.wait(30) == 0
    wait_until(lambda: not any(map(is_running, started)))
    wait_until(lambda: not list(tmp_path.iterdir()))


def test_options_on_the_input_win_over_the_file(program, tmp_path):
    (tmp_path / "config.json").write_text('{"account": "fromfile", "key": "ZmlsZQ=="}')
    options = '\ufeff{\r\n  // A comment.\r\n  "account": "frominput"}\0'.encode()

    result = subprocess.run(
        [program, "child", "--config", tmp_path / "config.json"],
        input=options,
        env=user_environment({"BATCHITE_KEY": "b3RoZXI="}),
        capture_output=True,
    )

    ready = json.loads(result.stdout)
    assert (ready["account"], ready["key"]) == ("frominput", "ZmlsZQ==")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (b"{}", "before the NUL"),
        (b"[]\0", "an object"),
        (b'{"colck": 1}\0', "colck"),
        (b" " * (17 << 20), "over 16 MiB"),
    ],
    ids=["unended", "list", "unknown", "large"],
)
def test_bad_options_are_named(program, given, cause):
    result = subprocess.run([program, "child"], input=given, capture_output=True)

    assert (result.returncode, result.stdout) == (2, b"")
    assert cause in result.stderr.decode()
