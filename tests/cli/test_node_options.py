"""The options that say what a node is."""

import json
import subprocess

import pytest

from support.users import ORDINARY
from wire.batch import Batch, task


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"isolate": True, "nodes": "host"}, "nodes: isolate means machine"),
        ({"nodes": "confined", "isolate": True}, "nodes: isolate means machine"),
        ({"writable": ["missing"]}, "writable[0]: expected a folder that exists"),
        ({"writable": [".", ""]}, "writable[1]: expected a folder that exists"),
        ({"writable": ["options.json"]}, "writable[0]: expected a folder that exists"),
        ({"writable": ["/"]}, "its own /mnt/batch, so / cannot be shared"),
        ({"writable": ["/mnt"]}, "its own /mnt/batch, so /mnt cannot be shared"),
        ({"writable": ["/proc/sys"]}, "its own /proc, so /proc/sys cannot be shared"),
        ({"writable": ["/usr/../dev"]}, "its own /dev, so /dev cannot be shared"),
        ({"systems": {"agent": "missing"}}, "systems.agent: expected a folder that exists"),
        ({"systems": {"agent": "image:"}}, "systems.agent: expected an image's name"),
    ],
)
def test_a_bad_value_is_refused_by_name(program, tmp_path, options, complaint):
    (tmp_path / "options.json").write_text(json.dumps(options))
    command = [program, "exec", "--config", tmp_path / "options.json", "--", "true"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert complaint in result.stderr


@pytest.mark.parametrize("given_in", ["file", "flag"])
def test_a_writable_folder_is_relative_to_where_it_was_named(user_in, given_in):
    user = user_in(ORDINARY)
    base = user.home if given_in == "flag" else user.home / "project"
    (base / "out").mkdir(parents=True)
    (base / "options.json").write_text('{"writable": ["out"], "systems": {"a": "image:b/c:1"}}')
    user.own(user.home)
    flags = ("--writable", "out") if given_in == "flag" else ("--config", "project/options.json")
    batch = Batch(user.serve(*flags))
    batch.submit(task(command=f"touch {base}/out/answer"))
    assert batch.finished()["exitCode"] == 0
    assert (base / "out/answer").exists()


def test_a_later_flag_wins(user_in):
    batch = Batch(user_in(ORDINARY).serve("--nodes", "host", "--nodes", "machine", "--isolate"))
    batch.submit(task(command="test -d /mnt/batch/tasks/workitems/j"))
    assert batch.finished()["exitCode"] == 0
