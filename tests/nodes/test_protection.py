"""No task changes this machine. Each test aims only at what it has made, or else only asks."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from nodes.account import ADMIN, POOL_USER, Account, share
from processes.real import Sleepers

pytestmark = pytest.mark.parametrize("who", [POOL_USER, ADMIN], ids=["nonadmin", "admin"])


def contents_of(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


def fill(user, folder):
    for name in "changed", "emptied", "moved", "deleted", "folder/deleted":
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    return contents_of(user.own(folder))


def vandalise(folder):
    return f"""
        cd {folder} || exit; cat changed
        echo more >>changed; truncate -s0 emptied; mv moved renamed; rm -rf deleted folder
        mkdir made; ln -s changed link; mkfifo pipe; true
    """


def test_the_users_files_are_read_and_not_changed(protected, who):
    user, start = protected
    before = fill(user, user.home)
    batch = start().open()
    assert batch.output(batch.begin(vandalise(user.home), who)) == "mine"
    assert contents_of(user.home) == before


def test_a_machine_leaves_temporary_files_and_modes_alone_too(machine, who):
    for folder in machine.user.home, machine.user.folder():
        before, status = fill(machine.user, folder), (folder / "changed").stat()
        script = (
            f"{vandalise(folder)} chmod 0 changed; chown 1 changed; touch -d 2001-01-01 changed"
        )
        machine.exit_code(script, who)
        assert contents_of(folder) == before
        assert (folder / "changed").stat().st_ctime_ns == status.st_ctime_ns


def test_the_users_files_keep_their_modes_and_times(protected, who):
    user, start = protected
    fill(user, user.home)
    file = user.home / "changed"
    before = file.stat().st_ctime_ns
    batch = start().open()
    batch.exit_code(f"chmod 0 {file}; chown 1 {file}; touch -d 2001-01-01 {file}", who)
    assert file.stat().st_ctime_ns == before
    assert batch.sh("touch -d 2001-01-01 own; chmod 750 own; stat -c %a own", who) == ["750"]


def test_one_node_cannot_change_anothers_disk(protected, who):
    user, start = protected
    data = user.folder(user.home)
    batch = start(data=str(data)).open(2).await_idle()
    batch.on_each_node("echo mine >$AZ_BATCH_NODE_SHARED_DIR/marked")
    files = list(data.rglob("marked"))
    assert len(files) == 2
    batch.exit_code(f"rm -f {files[0]} {files[1]}", who)
    assert any(file.exists() for file in files)


def test_a_tasks_mounts_stay_on_its_node(protected, who):
    user, start = protected
    folder = user.folder(user.home)
    batch = start(writable=[str(folder)]).open()
    batch.exit_code(f"mount -t tmpfs none {folder}", who)
    for process in os.getpid(), batch.server.process.pid:
        assert str(folder) not in Path(f"/proc/{process}/mountinfo").read_text()


def test_a_read_only_mount_cannot_be_made_writable(owner, who):
    before = fill(owner, owner.home)
    batch = Account(owner, mounts={"data": str(owner.home)})
    batch.open(mountConfiguration=[share("data", "-o ro")])
    folder = "$AZ_BATCH_NODE_MOUNTS_DIR/data"
    batch.exit_code(f"mount -o remount,bind,rw {folder}; {vandalise(folder)}", who)
    assert contents_of(owner.home) == before


def test_a_task_makes_no_device(protected, who):
    _, start = protected
    # These are the numbers of /dev/null.
    assert start().open().exit_code("mknod null c 1 3", who) != 0


def test_a_task_has_no_power_over_the_clock_the_kernel_or_the_firewall(protected, who):
    _, start = protected
    batch = start().open()
    script = "readlink /proc/self/ns/user; awk '/^CapPrm/ { print $2 }' /proc/self/status"
    namespace, capabilities = batch.sh(script, who)
    # A capability in a namespace of its own gives no right to any of these.
    assert namespace != str(Path("/proc/self/ns/user").readlink()) or int(capabilities, 16) == 0

    # To mark a socket of one's own takes the capability that guards the firewall.
    mark = "import socket as s; s.socket().setsockopt(s.SOL_SOCKET, s.SO_MARK, 0)"
    assert "PermissionError" in batch.sh(f"! python3 -c '{mark}' 2>&1", who)[-1]

    # They are opened, and nothing is written.
    settings = "/proc/sys/vm/swappiness /proc/sys/net/ipv4/ip_forward /sys/kernel/mm/ksm/run"
    assert batch.sh(f"for f in {settings}; do if true >>$f; then echo $f; fi; done", who) == []


def test_a_machine_has_a_name_of_its_own(machine, who):
    [namespace] = machine.sh("readlink /proc/self/ns/uts", who)
    assert namespace != str(Path("/proc/self/ns/uts").readlink())
    ours = socket.gethostname()
    assert machine.exit_code(f"hostname {ours}", who) == (0 if who is ADMIN else 1)


def test_a_task_cannot_end_the_users_processes(protected, who):
    user, start = protected
    batch, sleepers = start().open(), Sleepers()
    with subprocess.Popen(user.command(*sleepers.one.split())) as bystander:
        try:
            sleepers.await_count(1)
            assert batch.exit_code(f"kill -9 {bystander.pid}", who) != 0
            assert bystander.poll() is None
        finally:
            bystander.kill()
