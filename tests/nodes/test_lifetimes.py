"""How long a node's processes, files and machine last."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from nodes.account import ADMIN, POOL_USER, Account, start_task
from processes.real import Sleepers, await_end, parent_of, sh
from support.outside import descendants_of
from support.users import ROOT_USER
from support.waiting import wait_until
from wire.batch import job, pool, task

# Beyond this many, idle machines are halted.
MOST_MACHINES = 64


def machines_of(batch):
    def is_machine(process):
        try:
            return Path(f"/proc/{process}/comm").read_text() == "task-machine\n"
        except OSError:
            return False

    return list(filter(is_machine, descendants_of(batch.server.process.pid)))


def test_exit_codes_and_signals_are_reported(any_kind):
    _, start = any_kind
    batch = start().open()
    outcomes = {"exit 3": 3, "kill -TERM $$": -signal.SIGTERM, "kill -KILL $$": -signal.SIGKILL}
    for user in POOL_USER, ADMIN:
        assert {script: batch.exit_code(script, user) for script in outcomes} == outcomes


def test_a_task_that_ends_or_is_ended_takes_only_its_own_processes(any_kind):
    _, start = any_kind
    daemons, sleepers = Sleepers(), Sleepers()
    batch = start().open(startTask=start_task(daemons.two))
    for user in POOL_USER, ADMIN:
        batch.sh(sleepers.two, user)
        assert not sleepers.running()
        id = batch.begin(f"{sleepers.two} exec {sleepers.one}", user)
        sleepers.await_count(3)
        batch.post(f"/jobs/j/tasks/{id}/terminate")
        sleepers.await_count(0)
    assert len(daemons.running()) == 2


def test_kill_9_leaves_no_process_and_no_folder(any_kind):
    user, start = any_kind
    temporary = user.folder()
    user.env["TMPDIR"] = str(temporary)
    sleepers = Sleepers()
    batch = start().open(startTask=start_task(sleepers.two))
    batch.begin(f"mkdir -p closed/in; chmod 0 closed; {sleepers.two} exec {sleepers.one}")
    sleepers.await_count(5)
    processes = descendants_of(batch.server.process.pid)
    batch.server.process.kill()
    await_end(processes)
    wait_until(lambda: not any(temporary.iterdir()))


@pytest.mark.parametrize("generations", [1, 2, 3], ids=["keeper", "machine", "supervisor"])
def test_a_task_fails_when_what_watches_it_is_killed_and_the_node_goes_on(
    machine, name, generations
):
    sleepers = Sleepers()
    machine.sh(f"echo kept >/tmp/{name}", ADMIN)
    id = machine.begin(f"{sleepers.two} exec {sleepers.one}")
    sleepers.await_count(3)
    running = sleepers.running()
    [watcher] = {parent_of(parent) for parent in map(parent_of, running) if parent in running}
    for _ in range(1, generations):
        watcher = parent_of(watcher)
    assert watcher in descendants_of(machine.server.process.pid)
    os.kill(watcher, signal.SIGKILL)
    assert machine.finished(id)["failureInfo"]["category"] == "ServerError"
    sleepers.await_count(0)
    assert machine.sh(f"cat /tmp/{name}") == ["kept"]


@pytest.mark.parametrize("event", ["reboot", "reimage", "preempt"])
def test_a_reboot_keeps_the_disk_and_nothing_keeps_the_memory(installer, event, name):
    batch = Account(installer).open(0, targetLowPriorityNodes=1)
    on_disk = [f"{folder}/{name}" for folder in ("/etc", "/mnt", "/mnt/batch/tasks/shared")]
    files = " ".join([*on_disk, f"/run/{name}", f"/dev/shm/{name}"])
    batch.sh(f"touch {files}; mount -t tmpfs {name} /mnt/resource", ADMIN)
    [before] = machines_of(batch)
    if event == "preempt":
        batch.fault("preempt", restoreAfter="PT0.001S")
    else:
        batch.post(f"{batch.node()}/{event}", {})
    await_end([before])
    left = batch.sh(f"ls -U {files} || true; grep ^{name} /proc/mounts || true")
    assert left == (on_disk if event == "reboot" else [])


def test_a_reboot_ends_a_daemon_and_runs_the_start_task_again(any_kind):
    _, start = any_kind
    daemon = Sleepers()
    script = f"echo booted >>$AZ_BATCH_NODE_SHARED_DIR/log; {daemon.one} &"
    batch = start().open(startTask=start_task(script)).await_idle()
    daemon.await_count(1)
    first = daemon.running()
    batch.post(f"{batch.node()}/reboot", {})
    assert batch.sh("cat $AZ_BATCH_NODE_SHARED_DIR/log") == ["booted"] * 2
    await_end(first)
    daemon.await_count(1)


def test_a_node_that_is_removed_leaves_nothing(owner, name):
    temporary = owner.folder()
    owner.env["TMPDIR"] = str(temporary)
    batch = Account(owner).open()
    batch.sh(f"touch {name} /mnt/{name} /tmp/{name}", ADMIN)
    batch.ok("DELETE", "/pools/p")
    assert batch.ids("/pools") == []
    wait_until(lambda: not machines_of(batch))
    wait_until(lambda: not any(name in files for _, _, files in os.walk(temporary)))


def open_too_many_nodes(batch):
    batch.open(MOST_MACHINES + 10, taskSchedulingPolicy={"nodeFillType": "spread"}).await_idle()
    return batch.ids("/pools/p/nodes")


def use_nodes(batch, nodes):
    # One at a time, so that the earlier ones are idle.
    for node in nodes:
        batch.sh("true", affinityInfo={"affinityId": f"TVM:{node}"})


def test_a_mount_on_the_host_keeps_no_idle_machine_up(user_in, monkeypatch):
    root = user_in(ROOT_USER)
    # The emulator gets mounts of its own, which spread to its nodes as they do under systemd.
    own_mounts = ["unshare", "--mount", "unshare", "--mount", "--propagation=shared"]
    command = [*own_mounts, *root.command()]
    monkeypatch.setattr(root, "command", lambda: command)
    point = root.folder()
    batch = Account(root)
    nodes = open_too_many_nodes(batch)
    use_nodes(batch, nodes[:MOST_MACHINES])

    beside_emulator = ["nsenter", "--mount", f"--target={batch.server.process.pid}"]
    subprocess.run([*beside_emulator, "mount", "-t", "tmpfs", "new", point], check=True)

    use_nodes(batch, nodes[MOST_MACHINES:])
    wait_until(lambda: len(machines_of(batch)) == MOST_MACHINES)


def test_idle_machines_are_halted_and_nothing_is_lost(installer, name):
    batch, daemon = Account(installer), Sleepers()
    holds = {
        "daemon": (
            f"{daemon.one} &",
            f"grep -l '{daemon.one[6:]}' /proc/[0-9]*/cmdline | grep -v /$$/",
        ),
        "mount": (f"mount -t tmpfs {name} /mnt/resource", f"grep ^{name} /proc/mounts"),
        "memory": (f"touch /dev/shm/{name}", f"ls /dev/shm/{name}"),
        "segment": ("ipcmk -M 4096", "ipcs -m | grep 4096"),
        "disk": (f"touch /etc/{name} /tmp/{name}", f"ls /etc/{name} /tmp/{name}"),
    }
    for id, (script, _) in holds.items():
        batch.post("/pools", pool(id, 1, startTask=start_task(script)))
        batch.post("/jobs", job(id, id))
        wait_until(lambda id=id: batch.ids(f"/pools/{id}/nodes", "state") == ["idle"])

    use_nodes(batch, open_too_many_nodes(batch))
    wait_until(lambda: len(machines_of(batch)) == MOST_MACHINES)

    for id, (_, check) in holds.items():
        batch.post(f"/jobs/{id}/tasks", task(command=sh(check)))
        wait_until(lambda id=id: batch.state(f"/jobs/{id}/tasks/t") == "completed")
    codes = {id: batch.get(f"/jobs/{id}/tasks/t")["executionInfo"]["exitCode"] for id in holds}
    assert codes == dict.fromkeys(holds, 0)


def test_ten_thousand_idle_nodes_have_no_process_and_no_mount(owner):
    batch = Account(owner)
    emulator = batch.server.process.pid
    batch.open(10_000)
    wait_until(lambda: batch.items("/nodecounts")[0]["dedicated"]["idle"] == 10_000)
    # Other tests' mounts come and go, so this looks only for those of a node.
    mounts = Path(f"/proc/{emulator}/mountinfo").read_text()
    assert ".machine" not in mounts
    assert "/mnt/batch" not in mounts
    assert descendants_of(emulator) == []
    batch.sh("true")
    assert len(machines_of(batch)) == 1


def test_the_owner_of_a_data_folder_can_copy_and_delete_it(owner):
    batch = Account(owner, data=str(owner.home / "data")).open()
    batch.sh("touch /tmp/made /var/tmp/made; touch /etc/made || true", ADMIN)
    batch.server.stop()
    for command in ["cp", "-a", "data", "copy"], ["rm", "-r", "data", "copy"]:
        assert owner.run(*command).stderr == ""
