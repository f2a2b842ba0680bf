"""Who a task is on a machine node, and what that lets it write."""

import pytest

from nodes.account import ADMIN, ALICE, BOSS, POOL_USER, TASK_USER, Account, start_task
from processes.real import sh
from support.users import ROOT_USER
from wire.batch import task

ROOT = "/mnt/batch/tasks"


def test_each_identity_is_an_account_on_the_node(machine):
    script = "id -un; echo $USER; echo $AZ_BATCH_TASK_USER; stat -c %U .; id -gn; id -u"
    ids = set()
    for user, name in (POOL_USER, "_azbatch"), (TASK_USER, "_azbatchtask_1"), (ALICE, "alice"):
        *names, group, id = machine.sh(script, user)
        assert (names, group) == ([name] * 4, "_azbatchgrp")
        ids.add(int(id))
    assert len(ids - {0}) == 3
    for user, name in (ADMIN, "_azbatch"), (BOSS, "boss"):
        assert machine.sh(script, user) == ["root", name, name, "root", "root", "0"]


def test_every_kind_of_task_can_be_admin(owner):
    show = task(None, "sudo id -u", userIdentity=ADMIN)
    batch = Account(owner).open(startTask=show | {"waitForSuccess": True}, preparation=show)
    assert batch.sh(
        "cat $AZ_BATCH_NODE_STARTUP_DIR/stdout.txt $AZ_BATCH_JOB_PREP_DIR/stdout.txt"
    ) == [
        "0",
        "0",
    ]


def test_a_start_task_of_task_scope_has_a_user_of_its_own(owner):
    batch = Account(owner).open(startTask=start_task("id -un; echo $USER", TASK_USER))
    assert batch.sh("cat $AZ_BATCH_NODE_STARTUP_DIR/stdout.txt") == ["_azbatchtask_start"] * 2


def test_sudo_is_for_admin_alone(machine):
    script = """
        sudo id -un; sudo -n -H -- id -un; sudo -u alice id -un; sudo --user=_azbatch printenv USER
        sudo GIVEN=yes printenv GIVEN; echo piped | sudo cat
        sudo printenv AZ_BATCH_JOB_ID || echo dropped; sudo -E printenv AZ_BATCH_JOB_ID
    """
    expected = ["root", "root", "alice", "_azbatch", "yes", "piped", "dropped", "j"]
    assert machine.sh(script, ADMIN) == expected
    assert machine.exit_code("sudo sh -c 'exit 7'", ADMIN) == 7
    assert machine.exit_code("sudo -u nobody-at-all true", ADMIN) == 1
    assert machine.exit_code("sudo true") != 0


def test_a_command_under_sudo_u_writes_its_own_places(machine):
    machine.sh("sudo -u alice touch own ~alice/own $AZ_BATCH_NODE_SHARED_DIR/common", ADMIN)
    assert machine.sh("ls $AZ_BATCH_NODE_SHARED_DIR") == ["common"]


def test_for_root_a_command_under_sudo_u_cannot_change_the_system(user_in):
    batch = Account(user_in(ROOT_USER)).open()
    assert batch.sh("sudo -u _azbatch test -w /etc || echo refused", ADMIN) == ["refused"]


def test_admin_adds_a_user(changeable, name):
    changeable.sh(f"/usr/bin/sudo useradd --create-home {name}", ADMIN)
    assert changeable.sh(f"sudo -iu {name} sh -c 'id -un; touch ~/made'", ADMIN) == [name]
    assert changeable.sh(f"id -un {name}; id -un") == [name, "_azbatch"]
    assert changeable.exit_code(f"useradd {name}-2") != 0


@pytest.mark.parametrize("after_admin", [False, True], ids=["fresh", "after-admin"])
def test_others_write_only_their_own_places(machine, after_admin):
    if after_admin:
        machine.sh("true", ADMIN)
    system = ["/", "/etc", "/opt", "/usr/local/bin", "/var/lib", "/run", "/dev"]
    closed = [*system, "/mnt", "/mnt/batch", "/mnt/resource", f"{ROOT}/startup"]
    own = [".", "..", f"{ROOT}/shared", "/tmp", "/var/tmp", "/dev/shm"]
    for user in POOL_USER, TASK_USER, ALICE:
        assert machine.writable([*closed, str(machine.user.home), *own], user) == own


def test_admin_writes_everywhere(changeable):
    folders = ["/", "/etc", "/opt", "/usr/local/bin", "/var/lib", "/run", "/mnt", "/mnt/resource"]
    folders += [f"{ROOT}/startup", str(changeable.user.home)]
    assert changeable.writable(folders, ADMIN) == changeable.writable(folders, BOSS) == folders


def test_only_the_account_that_ran_a_start_or_preparation_task_writes_its_folder(owner):
    preparation = task(None, sh("echo prepared >made"), userIdentity=ALICE)
    batch = Account(owner).open(1, preparation, startTask=start_task("true", POOL_USER))
    folders = ["$AZ_BATCH_NODE_STARTUP_WORKING_DIR", "$AZ_BATCH_JOB_PREP_WORKING_DIR"]
    startup, prepared = batch.writable(folders, ADMIN)
    assert batch.writable(folders, POOL_USER) == [startup]
    assert batch.writable(folders, ALICE) == [prepared]
    assert batch.writable(folders, TASK_USER) == []
    assert batch.sh(f"cat {prepared}/made", TASK_USER) == ["prepared"]


def test_files_move_between_a_tasks_folder_and_shared(any_kind):
    _, start = any_kind
    batch = start().open()
    # Unlike `mv`, these do not fall back on a copy.
    rename = "python3 -c 'import os, sys; os.rename(*sys.argv[1:])'"
    batch.sh(f"mkdir d; echo hi >d/f; {rename} d $AZ_BATCH_NODE_SHARED_DIR/d")
    assert batch.sh("ln $AZ_BATCH_NODE_SHARED_DIR/d/f f; cat f", ALICE) == ["hi"]


@pytest.mark.parametrize("parent", ["/mnt", "/opt", "/run"])
def test_others_write_what_admin_has_opened_to_them(changeable, parent, name):
    top = f"{parent}/{name}"
    everyones, alices, groups, closed = folders = [f"{top}/{n}" for n in ("a", "b", "c", "d")]
    changeable.sh("true")
    script = f"""
        mkdir -p {" ".join(folders)}; chmod 777 {everyones}; chown alice {alices}
        chgrp _azbatchgrp {groups}; chmod g+w {groups}; install -m 666 /dev/null {closed}/log
    """
    changeable.sh(script, ADMIN)
    assert changeable.writable([top, *folders]) == [everyones, groups]
    assert changeable.writable([top, *folders], ALICE) == [everyones, alices, groups]
    assert changeable.sh(f"echo noted >>{closed}/log; cat {closed}/log") == ["noted"]

    changeable.sh(f"chmod 755 {everyones}", ADMIN)
    assert changeable.writable([everyones]) == []


def test_admin_can_open_the_folders_that_a_node_begins_with(machine):
    folders = ["/mnt", "/mnt/resource", f"{ROOT}/startup/wd"]
    machine.sh(f"mkdir -p {ROOT}/startup/wd; chmod 777 {' '.join(folders)}", ADMIN)
    assert machine.writable(folders) == folders


def test_others_see_what_admin_has_mounted(machine, name):
    machine.sh("true")
    machine.sh(f"mkdir /mnt/{name}; mount -t tmpfs -o mode=1777 none /mnt/{name}", ADMIN)
    machine.sh(f"echo admin >/mnt/{name}/a", ADMIN)
    assert machine.sh(f"cd /mnt/{name}; echo other >b; cat a b") == ["admin", "other"]
