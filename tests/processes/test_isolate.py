"""`isolate`, with the real bubblewrap."""

import pytest

from processes.real import needs_bubblewrap, sh
from wire.batch import task


@needs_bubblewrap
def test_each_node_has_its_own_root_host_name_and_temporary_folder(start):
    batch = start(isolate=True)
    mark = "echo $AZ_BATCH_NODE_ID | tee /tmp/node >/mnt/batch/tasks/shared/node"
    show = "cat /tmp/node $AZ_BATCH_NODE_SHARED_DIR/node; pwd; getent hosts $(uname -n)"
    batch.run(task("a", sh(show)), task("b", sh(show)), nodes=2, startTask=task(None, sh(mark)))
    for id in "ab":
        in_tmp, in_shared, directory, address, name = batch.output(id).split()
        node = batch.get(f"/jobs/j/tasks/{id}")["nodeInfo"]["nodeId"]
        assert in_tmp == in_shared == node
        assert directory == f"/mnt/batch/tasks/workitems/j/job-1/{id}/wd"
        assert address.startswith("127.0.0.")
        assert name == f"tvm-{node[6:18]}"


@needs_bubblewrap
def test_the_rest_is_read_only(start):
    batch = start(isolate=True)
    folders = "/ /etc /usr /var/tmp /mnt /mnt/batch /tmp /dev/shm $HOME"
    batch.run(task(command=sh(f"for f in {folders}; do test -w $f && echo $f; done; true")))
    assert batch.output().split() == ["/tmp", "/dev/shm", "/mnt/batch/tasks/workitems/j/job-1/t/wd"]


@needs_bubblewrap
def test_a_task_still_trusts_the_emulator(start):
    batch = start(isolate=True)
    fetch = "import os, urllib.request as u; print(u.urlopen(os.environ['AZ_BATCH_ACCOUNT_URL']"
    fetch += " + '_batchite/health').status)"
    batch.run(task(command=f'python3 -c "{fetch}"'))
    assert batch.output() == "200\n"


@needs_bubblewrap
def test_programs_and_links_are_sought_inside(start):
    batch = start(isolate=True)
    setup = (
        "cd /mnt/batch/tasks/shared; printf '#!/bin/sh\\necho hi' >a; chmod +x a; ln -s $PWD/a b"
    )
    batch.run(
        task("link", "/mnt/batch/tasks/shared/b"),
        task("missing", "no-such-program"),
        task("folder", "/usr"),
        task("code", sh("exit 127")),
        startTask=task(None, sh(setup)),
    )
    assert batch.output("link") == "hi\n"
    assert batch.text(f"{batch.node()}/files/shared/b").endswith("echo hi")
    assert batch.failure("missing")[0] == "CommandProgramNotFound"
    assert batch.failure("folder")[0] == "CommandLaunchFailed"
    assert batch.finished("code")["exitCode"] == 127


@needs_bubblewrap
def test_mounts_are_writable(start, tmp_path):
    batch = start(isolate=True, mounts={"data": str(tmp_path)})
    mounts = [
        {"nfsMountConfiguration": {"source": f"nfs:/{name}", "relativeMountPath": name}}
        for name in ("data", "unmapped")
    ]
    write = "cd $AZ_BATCH_NODE_MOUNTS_DIR; echo hi >unmapped/f && cp unmapped/f data"
    batch.run(task(command=sh(write)), mountConfiguration=mounts)
    batch.output()
    assert (tmp_path / "f").read_text() == "hi\n"


@pytest.mark.parametrize("installed", [False, True])
def test_a_task_never_runs_outside(start, tmp_path, monkeypatch, installed):
    if installed:
        (tmp_path / "bwrap").write_text("#!/bin/sh\necho bwrap: not permitted >&2; exit 1")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    batch = start(isolate=True)
    batch.run(task())
    code, reason = batch.failure()
    assert code == "CommandLaunchFailed"
    assert ("bwrap: not permitted" if installed else "bwrap is not on") in reason
