"""What a machine node has of its own, and what it sees of this machine."""

import socket
import sys
from pathlib import Path

import pytest

from nodes.account import ADMIN, POOL_USER, Account, share, start_task
from processes.real import on_nodes, sh
from wire.batch import task

either_user = pytest.mark.parametrize("who", [POOL_USER, ADMIN], ids=["nonadmin", "admin"])


def test_each_node_has_its_own_name_and_folders(owner, name):
    folders = [
        "/mnt",
        "/mnt/resource",
        "/mnt/batch/tasks/shared",
        "/tmp",
        "/var/tmp",
        "/run",
        "/dev/shm",
    ]
    files = " ".join(f"{folder}/{name}" for folder in folders)
    mark = start_task(f"echo $AZ_BATCH_NODE_ID | tee -a {files}")
    batch = Account(owner).open(2, startTask=mark).await_idle()
    script = f"cat {files}; uname -n; cat /etc/hostname; getent hosts $(uname -n); pwd"
    for node, lines in batch.on_each_node(script).items():
        *marks, host_name, in_file, entry, directory = lines
        assert marks == [node] * len(folders)
        assert host_name == in_file == entry.split()[1] == f"tvm-{node[6:18]}"
        assert entry.startswith("127.0.0.")
        assert directory.startswith("/mnt/batch/tasks/workitems/j/job-1/")


@either_user
def test_a_node_has_the_basic_devices_and_no_others(machine, who):
    basic = "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero"
    assert machine.sh("ls /dev", who) == basic.split()
    script = """
        echo lost >/dev/null; head -qc2 /dev/zero /dev/urandom | wc -c
        echo piped | cat /dev/stdin; echo noted >/dev/stderr
        python3 -c 'import multiprocessing as m, os; m.Lock(); print(os.ttyname(os.openpty()[1]))'
    """
    assert machine.sh(script, who) == ["4", "piped", "/dev/pts/0"]


def test_a_node_sees_only_its_own_processes(machine):
    names = machine.sh("cat /proc/[0-9]*/comm")
    assert "sh" in names
    assert not {"batchite", "pytest"} & set(names)


@either_user
def test_a_task_runs_a_virtual_environment_of_the_users(any_kind, who):
    user, start = any_kind
    batch = start().open()
    for folder in user.home / "venv", user.folder() / "venv":
        assert user.run(sys.executable, "-m", "venv", "--without-pip", folder).returncode == 0
        [packages] = folder.glob("lib/*/site-packages")
        (packages / "mine.py").write_text("print('imported')")
        user.own(folder).chmod(0o700)
        assert batch.sh(f"{folder}/bin/python -c 'import mine'", who) == ["imported"]


@pytest.mark.parametrize("after_admin", [False, True], ids=["fresh", "after-admin"])
@pytest.mark.parametrize("place", ["home", "temporary", "elsewhere"])
def test_a_node_that_is_up_sees_the_users_files_change(owner, place, after_admin):
    folder = owner.folder() if place == "temporary" else owner.folder(owner.home)
    if place == "elsewhere":
        # This leaves the folder outside the home, as many projects are.
        owner.env["HOME"] = str(owner.folder(owner.home))
    machine = Account(owner).open()
    show = f"ls {folder} >/dev/null; cat {folder}/input || echo missing"
    if after_admin:
        machine.sh("true", ADMIN)
    assert machine.sh(show) == ["missing"]
    for content in "first", "second and longer":
        (folder / "new").write_text(content)
        machine.user.own(folder / "new").rename(folder / "input")
        assert machine.sh(show) == [content]
    (folder / "input").unlink()
    assert machine.sh(show) == ["missing"]


def test_a_running_task_sees_a_file_appear(machine):
    gates = [machine.user.home / "gate", machine.user.folder() / "gate"]
    machine.sh("true", ADMIN)
    waits = [f"test -e {gate}; echo; until [ -e {gate} ]; do sleep 0.01; done" for gate in gates]
    id = machine.begin(";".join(waits))
    for lines, gate in enumerate(gates, 1):
        machine.printed(lines, f"/jobs/j/tasks/{id}/files/stdout.txt")
        gate.touch()
    machine.output(id)


def test_a_task_reaches_loopback_and_trusts_the_emulator(any_kind):
    _, start = any_kind
    batch = start().open()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        batch.sh(f"bash -c 'echo hello >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}'")
        with listener.accept()[0] as connection:
            assert connection.recv(6) == b"hello\n"
    fetch = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).status)"
    assert batch.sh(f'python3 -c "{fetch}" ${{AZ_BATCH_ACCOUNT_URL}}_batchite/health') == ["200"]


def test_programs_and_links_are_sought_on_the_node(machine):
    shared = "/mnt/batch/tasks/shared"
    machine.sh(f"cd {shared}; printf '#!/bin/sh\\necho hi' >a; chmod +x a; ln -s $PWD/a b")
    machine.add(
        task("link", f"{shared}/b"),
        task("on-path", "b"),
        task("missing", "no-such-program"),
        task("folder", "/usr"),
        task("code", sh("exit 127")),
    )
    assert machine.output("link") == machine.output("on-path") == "hi\n"
    assert machine.text(f"{machine.node()}/files/shared/b").endswith("echo hi")
    assert machine.failure("missing")[0] == "CommandProgramNotFound"
    assert machine.failure("folder")[0] == "CommandLaunchFailed"
    assert machine.finished("code")["exitCode"] == 127


@either_user
def test_a_writable_folder_is_the_users_own(protected, who):
    user, start = protected
    folders = [user.folder(user.home), user.folder()]
    batch = start(writable=[str(folder) for folder in folders]).open()
    for folder in folders:
        batch.sh(f"mkdir {folder}/out; echo 42 >{folder}/out/answer", who)
        assert (folder / "out/answer").read_text() == "42\n"
        assert (folder / "out/answer").stat().st_uid == user.id
    batch.exit_code(f"touch {user.home}/beside", who)
    assert not (user.home / "beside").exists()


@either_user
def test_mounts_are_writable(any_kind, who):
    user, start = any_kind
    batch = start(mounts={"data": str(user.home)})
    batch.open(mountConfiguration=[share("data"), share("unmapped")])
    batch.sh("cd $AZ_BATCH_NODE_MOUNTS_DIR; echo hi >unmapped/f; cp unmapped/f data", who)
    assert (user.home / "f").read_text() == "hi\n"


@either_user
@pytest.mark.parametrize("place", ["home", "temporary"])
def test_a_read_only_mount_cannot_be_changed(protected, place, who):
    user, start = protected
    folder = user.home if place == "home" else user.folder()
    (folder / "genome").write_text("acgt")
    batch = start(mounts={"data": str(user.own(folder))})
    batch.open(mountConfiguration=[share("data", "-o ro")])
    enter = "cd $AZ_BATCH_NODE_MOUNTS_DIR/data"
    assert batch.sh(f"{enter}; cat genome", who) == ["acgt"]
    for change in "rm genome", "echo >genome", "touch new":
        assert batch.exit_code(f"{enter} && {change}", who) != 0
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("genome", "acgt")]


def test_a_writable_folder_that_is_made_anew_is_the_one_that_tasks_write(owner):
    folder = owner.own(owner.folder(owner.home))
    batch = Account(owner, nodes="machine", writable=[str(folder)]).open()
    batch.sh(f"echo first >{folder}/out")
    old = folder.rename(folder.with_suffix(".old"))
    folder.mkdir()
    owner.own(folder)

    batch.sh(f"echo second >{folder}/out")
    assert [(place / "out").read_text() for place in (old, folder)] == ["first\n", "second\n"]


def test_a_read_only_mount_leaves_tasks_a_temporary_folder(protected):
    user, start = protected
    batch = start(mounts={"data": str(user.folder())})
    batch.open(mountConfiguration=[share("data", "-o ro"), share("unlisted", "-o ro")])
    assert batch.sh("file=$(mktemp) && echo made >$file && cat $file && rm $file") == ["made"]


def test_a_task_changes_no_mode_or_time_of_yours(protected):
    user, start = protected
    file = user.home / "notes"
    file.write_text("mine")
    user.own(user.home)
    before = file.stat()
    batch = start().open()
    for change in "chmod 777", "touch -c -d 2001-01-01":
        assert batch.exit_code(f"{change} {file}") != 0
        assert batch.exit_code(f"echo >own && {change} own") == 0
    assert (file.stat().st_mode, file.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_a_node_boots_again_whatever_admin_has_deleted(changeable):
    changeable.sh(
        "rm -rf /var/lib/apt/lists /var/cache/debconf; ln -s /nowhere /var/cache/debconf", ADMIN
    )
    changeable.post(f"{changeable.node()}/reboot", {})
    assert changeable.sh("test -e /var/lib/apt/lists || echo gone") == ["gone"]


@pytest.mark.parametrize("place", ["home", "memory", "odd"])
def test_the_disks_can_lie_in_any_folder(installer, place, name):
    parent = {"home": installer.home, "memory": Path("/dev/shm"), "odd": None}[place]
    folder = installer.folder(parent) / ("a,b:c d\\e" if place == "odd" else "disks")
    folder.mkdir()
    installer.env["TMPDIR"] = str(installer.own(folder))
    batch = Account(installer).open()
    files = [f"{top}/{name}" for top in ("/etc", "/mnt", "/tmp")]
    batch.sh(f"touch {' '.join(files)}", ADMIN)
    assert batch.sh(f"ls {' '.join(files)}") == files


def test_ssh_reaches_another_node_by_its_name(owner):
    machine = Account(owner)
    command = 'other=$(ssh 127.0.0.5 uname -n); echo $other; ssh $other "uname -n; id -un"'
    machine.run(on_nodes(2, "true", command), nodes=2)
    [subtask] = machine.items("/jobs/j/tasks/t/subtasksinfo")
    other = f"tvm-{subtask['nodeInfo']['nodeId'][6:18]}"
    assert machine.output().split() == [other, other, "_azbatch"]


def test_a_program_that_one_task_missed_is_found_once_the_host_has_it(machine):
    program = machine.user.folder() / "later.sh"
    machine.add(task("early", str(program)))
    assert machine.finished("early")["failureInfo"]["code"] == "CommandProgramNotFound"

    program.write_text("#!/bin/sh\necho found\n")
    program.chmod(0o755)
    machine.add(task("late", str(program)))
    assert machine.output("late") == "found\n"


def test_a_task_sees_what_the_one_before_it_wrote_through_a_mount(owner):
    folder = owner.folder()
    batch = Account(owner, mounts={"data": str(folder)}).open(mountConfiguration=[share("data")])
    write = f"test -e {folder}/made || echo made >$AZ_BATCH_NODE_MOUNTS_DIR/data/made"
    tasks = [task("write", sh(write)), task("read", f"cat {folder}/made")]
    batch.ok("POST", "/jobs/j/addtaskcollection", {"value": tasks})
    # One request, so that none comes between the two.
    assert batch.server.control("POST", "/_batchite/wait", {"job": "j"}).status == 200
    assert batch.output("read") == "made\n"


def test_a_task_sees_what_changed_while_its_input_was_fetched(owner):
    file = owner.folder() / "late"
    batch = Account(owner).open(taskSlotsPerNode=2)
    with socket.create_server(("127.0.0.1", 0)) as source:
        url = f"http://127.0.0.1:{source.getsockname()[1]}/input"
        id = batch.begin(f"cat {file}", resourceFiles=[{"httpUrl": url, "filePath": "input"}])
        with source.accept()[0] as download:
            download.recv(4096)
            batch.sh(f"! test -e {file}")
            file.write_text("late")
            assert batch.state(f"/jobs/j/tasks/{id}") == "running"
            download.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    assert batch.output(id) == "late"
