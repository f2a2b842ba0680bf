"""Blob mounts, which show a container of the linked storage."""

import base64
import hashlib
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from azure.storage.blob import BlobServiceClient

from storage.parts import blob_mount, blobs, failure, notices, printed, sas_of, shell
from support import wait_until
from support.users import skip_unless_allowed
from wire.batch import Batch, job, pairs, pool, task

OTHER_KEY = base64.b64encode(b"another key").decode()


def start(batch, *mounts, nodes=1, id="p"):
    batch.post("/pools", pool(id, nodes, mountConfiguration=list(mounts)))
    batch.post("/jobs", job("j" if id == "p" else id, on=id))


def add(batch, id, script, job="j"):
    command = shell(f"set -e; cd $AZ_BATCH_NODE_MOUNTS_DIR/m; {script}")
    batch.post(f"/jobs/{job}/tasks", task(id, command))


def run(batch, script):
    id = f"t{len(batch.ids('/jobs/j/tasks'))}"
    add(batch, id, script)
    return printed(batch, id)


def fill(container, contents):
    for name, content in contents.items():
        container.upload_blob(name, content, overwrite=True)


def until_there(name):
    return f"until [ -e {name} ]; do sleep 0.02; done"


def node_error(batch):
    wait_until(lambda: [node["state"] for node in batch.items("/pools/p/nodes")] == ["unusable"])
    [error] = batch.get(batch.node())["errors"]
    assert error["code"] == "MountConfigurationError"
    return pairs(error["errorDetails"])


@pytest.mark.parametrize("kind", ["machine", "confined", "host"])
def test_a_task_sees_the_blobs_and_its_changes_are_blobs(serve, connection_string, container, kind):
    skip_unless_allowed(kind)
    batch = Batch(serve("--storage", connection_string, "--nodes", kind))
    fill(container, {"in/a b é+%?#": "a", "gone/x": "x", "old": "o", "log": "1"})
    start(batch, blob_mount(container))

    script = "cat in/*; rm -r gone; mv old new; printf 2 >>log; mkdir -p d/e empty; : >d/e/f"
    assert run(batch, script + "; cp in/* d") == "a"

    assert blobs(container) == {
        "in/a b é+%?#": b"a", "d/a b é+%?#": b"a", "d/e/f": b"", "new": b"o", "log": b"12",
    }  # fmt: skip
    assert batch.ok("GET", f"{batch.node()}/files/fsmounts/m/log").content == b"12"
    assert notices(batch) == {}


def test_a_later_task_sees_what_clients_have_changed(linked, container):
    fill(container, {"a": "1", "b/c": "2", "d": "3"})
    start(linked, blob_mount(container))
    assert run(linked, "cat a b/c d") == "123"

    container.delete_blob("b/c")
    container.delete_blob("d")
    fill(container, {"a": "4", "b": "5", "d/e": "6"})

    assert run(linked, "cat a b d/e; find . -type f | wc -l") == "4563\n"
    assert blobs(container) == {"a": b"4", "b": b"5", "d/e": b"6"}


def test_only_what_changed_is_moved(linked, container):
    def etags():
        return {blob.name: blob.etag for blob in container.list_blobs()}

    fill(container, {"same": "1", "touched": "2", "edited": "3"})
    start(linked, blob_mount(container))
    before = etags()

    inodes = run(linked, "touch touched; chmod 600 same; printf 4 >edited; ls -i")

    assert [name for name, etag in etags().items() if etag != before[name]] == ["edited"]
    after = etags()
    assert run(linked, "ls -i") == inodes
    assert etags() == after


def test_nothing_is_lost_when_tasks_on_several_nodes_write(linked, container):
    count = 4
    fill(container, {f"old/{number}": "x" for number in range(count)})
    start(linked, blob_mount(container), nodes=count)
    for number in range(count):
        script = f"touch ready{number}; " + "; ".join(
            until_there(f"ready{other}") for other in range(count)
        )
        script += f"; rm old/{number}; for n in $(seq {3 ** (number + 1)}); do "
        script += f"echo $n >>out{number}; echo {number} >>all; done"
        add(linked, f"t{number}", script)
    for number in range(count):
        printed(linked, f"t{number}")

    found = blobs(container)
    assert len(found.pop("all").split()) == 3 + 9 + 27 + 81
    assert {name: len(content.split()) for name, content in found.items()} == {
        f"ready{number}": 0 for number in range(count)
    } | {f"out{number}": 3 ** (number + 1) for number in range(count)}


def test_changes_pass_both_ways_while_a_task_runs(linked, container):
    start(linked, blob_mount(container))
    add(linked, "t", f"echo ping >question; {until_there('answer')}; cat answer")

    wait_until(lambda: blobs(container) == {"question": b"ping\n"})
    fill(container, {"answer": "pong"})

    assert printed(linked) == "pong"


def test_a_deletion_spares_a_blob_that_was_written_since(
    serve, connection_string, container, tmp_path
):
    batch = Batch(serve("--storage", connection_string, "--writable", str(tmp_path)))
    fill(container, {"a": "old"})
    start(batch, blob_mount(container))
    add(batch, "t", f"touch {tmp_path}/started; {until_there(tmp_path / 'go')}; cat a; rm a")
    wait_until((tmp_path / "started").exists)
    fill(container, {"a": "new"})
    (tmp_path / "go").touch()

    # On a slow machine the task may have seen the new one.
    assert (printed(batch), blobs(container)) in [("old", {"a": b"new"}), ("new", {})]


def await_output(batch, id="t"):
    wait_until(lambda: batch.call("GET", f"/jobs/j/tasks/{id}/files/stdout.txt").content == b"ok\n")


def test_a_task_that_fails_loses_nothing(linked, container):
    start(linked, blob_mount(container))
    add(linked, "t", "printf 1 >a; exit 3")
    assert linked.finished()["exitCode"] == 3
    assert blobs(container) == {"a": b"1"}


@pytest.mark.parametrize("kept", [False, True], ids=["in memory", "with data"])
@pytest.mark.parametrize("cause", ["terminated", "out of time"])
def test_the_changes_of_killed_tasks_are_blobs_once_they_are_completed(
    serve, connection_string, container, tmp_path, cause, kept
):
    data = ["--data", str(tmp_path / "data")] * kept
    batch = Batch(serve("--storage", connection_string, *data))
    start(batch, blob_mount(container), nodes=2)
    script = "cd $AZ_BATCH_NODE_MOUNTS_DIR/m; for n in $(seq 15); do "
    script += "printf $n >$AZ_BATCH_TASK_ID$n; done; echo ok; exec sleep 1000"
    for id in "ab":
        limit = {"maxWallClockTime": "PT1H"}
        batch.post("/jobs/j/tasks", task(id, shell(script), constraints=limit))
    for id in "ab":
        await_output(batch, id)

    batch.post("/jobs/j/terminate") if cause == "terminated" else batch.advance("PT2H")

    assert [batch.finished(id)["failureInfo"]["code"] for id in "ab"] == ["TaskEnded"] * 2
    assert blobs(container) == {f"{id}{n}": b"%d" % n for id in "ab" for n in range(1, 16)}


def test_a_killed_tasks_change_that_storage_refuses_is_logged(linked, container):
    start(linked, blob_mount(container))
    add(linked, "t", r"printf 2 >'a\b'; echo ok; exec sleep 1000")
    await_output(linked)
    linked.post("/jobs/j/tasks/t/terminate")
    wait_until(lambda: "not all its changes to a mount became blobs" in linked.log())


def test_a_running_tasks_changes_are_sent_when_the_emulator_stops(linked, container):
    start(linked, blob_mount(container))
    add(linked, "t", "printf 1 >a; echo ok; exec sleep 1000")
    await_output(linked)
    linked.server.stop()
    assert blobs(container) == {"a": b"1"}


def test_a_file_from_before_storage_was_linked_overwrites_no_blob(
    serve, connection_string, container, tmp_path
):
    data = ("--data", str(tmp_path / "data"))
    batch = Batch(serve(*data))
    start(batch, blob_mount(container))
    run(batch, "printf stale >a; printf 2 >b")
    batch.server.stop()
    fill(container, {"a": "1"})

    assert run(Batch(serve(*data, "--storage", connection_string)), "cat a b") == "12"
    assert blobs(container) == {"a": b"1", "b": b"2"}


def test_a_hard_link_does_not_open_a_file_of_the_users(
    serve, connection_string, container, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (private := tmp_path / "private").touch(0o600)
    batch = Batch(serve("--storage", connection_string, "--nodes", "host"))
    start(batch, blob_mount(container))

    run(batch, f"ln {private} a")

    assert (blobs(container), private.stat().st_mode & 0o777) == ({"a": b""}, 0o600)


def test_links_and_folders_are_marked_as_blobfuse_marks_them(linked, container, tmp_path):
    (tmp_path / "private").write_text("not a blob")
    container.upload_blob("folder", "", metadata={"hdi_isfolder": "true"})
    container.upload_blob("link", "folder", metadata={"is_symlink": "true"})
    start(linked, blob_mount(container))

    script = f"readlink link; rm link; rmdir folder; ln -s {tmp_path} out; mkfifo pipe"
    assert run(linked, script) == "folder\n"

    assert blobs(container) == {"out": bytes(tmp_path)}
    assert container.get_blob_client("out").get_blob_properties().metadata == {"is_symlink": "true"}
    fill(container, {"out/private": "from a blob"})
    assert run(linked, "cat out/private") == "from a blob"
    assert (tmp_path / "private").read_text() == "not a blob"


def test_a_blob_name_that_would_leave_the_mount_is_refused(serve, web, tmp_path, monkeypatch):
    names = ["../escaped", "a/../../escaped", f"{tmp_path}/escaped", "a//b", "x" * 256, "good"]
    entries = "".join(f"<Blob><Name>{name}</Name></Blob>" for name in names)
    web.add(
        "/own/data", f"<EnumerationResults><Blobs>{entries}</Blobs></EnumerationResults>".encode()
    )
    web.add("/own/data/good", b"good")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    batch = Batch(serve("--storage", f"AccountName=own;AccountKey=a2V5;BlobEndpoint={web.url}/own"))
    mount = {"accountName": "own", "containerName": "data", "accountKey": "a2V5"}
    start(batch, {"azureBlobFileSystemConfiguration": mount | {"relativeMountPath": "m"}})

    assert run(batch, "ls") == "good\n"

    assert not list(tmp_path.rglob("escaped"))
    assert {method for method, _ in web.requests} == {"GET"}
    assert "../escaped" in notices(batch)["BlobNotMounted"]


def test_a_file_that_cannot_be_a_blob_fails_only_its_own_task(linked, container):
    start(linked, blob_mount(container))
    add(linked, "t", r"printf 1 >good; printf 2 >'..\bad'")

    code, details = failure(linked)

    assert code == "FileUploadMiscError" and details["FilePath"].endswith(r"/m/..\bad")
    assert run(linked, "cat good") == "1"
    assert blobs(container) == {"good": b"1"}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (lambda _: {"containerName": "missing"}, "404 ContainerNotFound"),
        (lambda _: {"accountKey": OTHER_KEY}, "403"),
        (lambda _: {"accountKey": "no key"}, "The key is not one of"),
        (lambda _: {"sasKey": "no SAS"}, "not a SAS"),
        (lambda container: {"sasKey": sas_of(container, "rw")}, "403"),
        (lambda container: {"sasKey": sas_of(container).replace("rwl", "rwdl")}, "403"),
        (lambda container: {"sasKey": sas_of(container, lifetime=-timedelta(1))}, "expired"),
    ],
)
def test_a_mount_that_fails_makes_the_node_unusable(linked, container, members, cause):
    start(linked, blob_mount(container, **members(container)))
    details = node_error(linked)
    assert details["MountConfigurationPath"] == "m" and cause in details["Message"]


def test_the_sas_of_a_mount_ages_from_the_making_of_its_pool(linked, container):
    start(linked, blob_mount(container, sasKey="?" + sas_of(container)), nodes=0)
    wait_until(lambda: linked.get("/pools/p")["allocationState"] == "steady")
    linked.advance("PT2H")
    linked.post("/pools/p/resize", {"targetDedicatedNodes": 1})
    assert "expired" in node_error(linked)["Message"]


def test_a_mount_has_only_the_rights_of_its_sas(linked, container):
    fill(container, {"a": "1"})
    start(linked, blob_mount(container, sasKey=sas_of(container, "rwl")))
    start(linked, blob_mount(container), id="all")
    start(linked, blob_mount(container, sasKey=sas_of(container, "rl")), id="reader")

    add(linked, "t", "rm a; printf 2 >b")
    assert failure(linked)[0] == "FileUploadAccessDenied"
    for other in ("reader", "all"):
        add(linked, "t", f"cat a b; printf 3 >{other}", job=other)
        wait_until(lambda: linked.state(f"/jobs/{other}/tasks/t") == "completed")  # noqa: B023
        assert linked.ok("GET", f"/jobs/{other}/tasks/t/files/stdout.txt").content == b"12"
    assert blobs(container) == {"a": b"1", "b": b"2", "all": b"3"}


@pytest.mark.parametrize("kind", ["machine", "confined"])
def test_a_write_to_a_read_only_mount_is_blamed_on_it(
    serve, connection_string, container, kind, tmp_path_factory
):
    skip_unless_allowed(kind)
    # A confined node refuses the write itself only in a folder of the user's.
    config = {"mounts": {"m": str(tmp_path_factory.mktemp("m"))} if kind == "confined" else {}}
    batch = Batch(serve("--storage", connection_string, "--nodes", kind, config=config))
    start(batch, blob_mount(container, sasKey=sas_of(container, "rl")))

    for id, path in {"near": "a", "far": "$PWD/a", "system": "/usr/batchite-test"}.items():
        add(batch, id, f"echo >{path}")
        batch.finished(id)
        [why] = batch.server.control("GET", f"/_batchite/why?job=j&task={id}").json["value"]
        assert ("read-only mount (m)" in why["cure"]) == (id != "system")
        assert ("--writable" in why["cure"]) == (id == "system")


@pytest.mark.parametrize("kind", ["confined", "host"])
def test_a_change_to_a_read_only_mount_fails_a_task_that_no_machine_stops(
    serve, connection_string, container, kind
):
    skip_unless_allowed(kind)
    fill(container, {"a": "1"})
    batch = Batch(serve("--storage", connection_string, "--nodes", kind))
    start(batch, blob_mount(container, blobfuseOptions="-o ro"))

    for id, line in {"writes": "echo >b", "deletes": "rm a", "again": "rm a"}.items():
        add(batch, id, line)
        assert failure(batch, id)[0] == "FileUploadAccessDenied"
    add(batch, "reads", "cat a")
    assert batch.finished("reads")["result"] == "success"
    assert blobs(container) == {"a": b"1"}


def test_a_deleted_container_fails_the_task_and_takes_its_files(
    serve, connection_string, container, tmp_path
):
    batch = Batch(serve("--storage", connection_string, "--writable", str(tmp_path)))
    fill(container, {"a": "1"})
    start(batch, blob_mount(container))
    add(batch, "t", f"touch {tmp_path}/started; {until_there(tmp_path / 'go')}; touch b")
    wait_until((tmp_path / "started").exists)
    container.delete_container()
    (tmp_path / "go").touch()
    assert failure(batch)[0] == "FileUploadContainerNotFound"
    add(batch, "next", "true")
    assert failure(batch, "next")[0] == "MountConfigurationError"

    container.create_container()

    assert run(batch, "ls") == ""
    assert blobs(container) == {}


def test_a_subdirectory_can_be_mounted(linked, container):
    fill(container, {"x/y/a": "1", "x/yz": "2"})
    start(linked, blob_mount(container, blobfuseOptions="-o allow_other --subdirectory=x/y"))
    assert run(linked, "ls; mv a b") == "a\n"
    assert blobs(container) == {"x/y/b": b"1", "x/yz": b"2"}


def test_an_account_that_was_never_named_is_assumed_to_be_the_linked_one(linked, container):
    fill(container, {"a": "1"})
    start(linked, blob_mount(container, accountName="contoso", accountKey=OTHER_KEY))
    assert run(linked, "cat a") == "1"
    assert set(notices(linked)) == {"AssumedStorageAccount", "UncheckedStorageKey"}


@pytest.mark.parametrize("whole", [True, False], ids=["the folder", "a file"])
def test_cleaning_temporary_files_deletes_no_blob(
    serve, connection_string, container, tmp_path, monkeypatch, whole
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    batch = Batch(serve("--storage", connection_string))
    fill(container, {"a": "1"})
    start(batch, blob_mount(container))
    run(batch, "true")

    [file] = tmp_path.glob("*/.mount-*/a")
    shutil.rmtree(file.parent) if whole else file.unlink()

    assert run(batch, "cat a") == "1"
    assert blobs(container) == {"a": b"1"}


def test_a_copied_data_folder_overwrites_no_newer_blob(
    serve, connection_string, container, tmp_path
):
    fill(container, {"a": "1", "b": "2"})
    batch = Batch(serve("--storage", connection_string, "--data", str(tmp_path / "first")))
    start(batch, blob_mount(container))
    run(batch, "printf 3 >c")
    batch.server.stop()
    assert os.spawnlp(os.P_WAIT, "cp", "cp", "-a", tmp_path / "first", tmp_path / "copy") == 0
    container.delete_blob("b")
    fill(container, {"a": "4", "c": "5"})

    batch = Batch(serve("--storage", connection_string, "--data", str(tmp_path / "copy")))

    assert run(batch, "cat *") == "45"
    assert blobs(container) == {"a": b"4", "c": b"5"}


@pytest.mark.long
def test_large_files_are_streamed(serve, azurite_installed):
    def peak_mib():
        status = Path(f"/proc/{batch.server.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    batch = Batch(serve("--azurite"))
    text = batch.server.env["AZURE_STORAGE_CONNECTION_STRING"]
    container = BlobServiceClient.from_connection_string(text).create_container("large")
    start(batch, blob_mount(container))
    run(batch, "echo warm >up")
    before = peak_mib()
    content = os.urandom(1 << 20) * 256
    fill(container, {"in": content})

    run(batch, "cp in out")

    found = container.download_blob("out").readall()
    assert hashlib.sha1(found).digest() == hashlib.sha1(content).digest()
    print(f"256 MiB in and out raised the peak by {peak_mib() - before:.1f} MiB")
    assert peak_mib() - before < 32
