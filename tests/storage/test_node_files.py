"""Resource files, output patterns, packages and the file operations see what a task sees."""

import re
import uuid

import pytest

from storage.parts import ADMIN, failure, fetch, mounting, output, printed, shell, task_file, zipped
from support.users import ORDINARY, ROOT_USER, WITHOUT_FUSE, WITHOUT_NAMESPACES
from wire.batch import Batch, job, outcome, pool, task


@pytest.fixture(params=[ROOT_USER, ORDINARY], ids=str)
def user(request, user_in):
    return user_in(request.param)


@pytest.fixture
def machine(user):
    return Batch(user.serve("--nodes", "machine"))


def receiver(web):
    """Gives a container's URL, and the dictionary that fills with its blobs."""
    received = {}

    class Anything(dict):
        def get(self, path, _):
            def keep(handler):
                size = int(handler.headers["Content-Length"])
                received[path.removeprefix("/a/c/")] = handler.rfile.read(size).decode()
                del handler.headers["Content-Length"]
                handler.answer(201)

            return keep

    web.routes = Anything()
    return f"{web.url}/a/c?sig=x", received


def test_an_absolute_resource_file_lands_on_the_node_alone(machine, user, web):
    name = uuid.uuid4().hex
    folders = ["/opt", "/mnt/resource", "/tmp", "/mnt/batch/tasks/shared", user.home]
    paths = [f"{folder}/{name}/in" for folder in folders]
    files = [{"httpUrl": web.add("/in", b"x"), "filePath": path} for path in paths]
    machine.submit(task(command=f"cat {' '.join(paths)}", resourceFiles=files))
    assert printed(machine) == "x" * len(paths)
    assert user.run("ls", *paths).stdout == ""


def test_an_absolute_resource_file_follows_the_nodes_links(machine, user, web):
    link = task("link", f"ln -s {user.home} /mnt/resource/home", **ADMIN)
    machine.submit(link)
    printed(machine, "link")
    files = fetch(web.add("/in", b"x"), "/mnt/resource/home/in")
    machine.post("/jobs/j/tasks", task(command=f"cat {user.home}/in", **files))
    assert printed(machine) == "x"
    assert not (user.home / "in").exists()


def test_a_failure_names_the_path_that_the_task_knows(machine, web):
    url = f"{web.url}/none"
    machine.submit(task(**fetch(url)), task("absolute", **fetch(url, "/opt/in")))
    assert failure(machine)[1]["FilePath"] == "/mnt/batch/tasks/workitems/j/job-1/t/wd/in"
    assert failure(machine, "absolute")[1]["FilePath"] == "/opt/in"


@pytest.mark.parametrize("setting", [WITHOUT_FUSE, WITHOUT_NAMESPACES], ids=str)
def test_where_a_node_cannot_have_the_file_the_cure_is_named(user_in, setting, web):
    user = user_in(setting)
    shared = user.folder(user.home)
    batch = Batch(user.serve("--writable", str(shared)))
    (shared / "out").symlink_to(user.home)
    url = web.add("/in", b"x")
    refused = {"plain": f"{user.home}/new/in", "linked": f"{shared}/out/new/in"}
    batch.submit(
        *(task(id, **fetch(url, path)) for id, path in refused.items()),
        task(**fetch(url, f"{shared}/new/in")),
    )
    for id in refused:
        code, details = failure(batch, id)
        assert code == "ResourceDirectoryCreateFailed"
        assert "--writable" in details["Message"]
    printed(batch)
    assert (shared / "new/in").read_text() == "x"
    assert not (user.home / "new").exists()


def test_a_host_node_has_the_file_where_it_says(serve, web, tmp_path):
    batch = Batch(serve("--nodes", "host"))
    paths = [f"{tmp_path}/new/in", "/mnt/batch/tasks/shared/in"]
    files = [{"httpUrl": web.add("/in", b"x"), "filePath": path} for path in paths]
    batch.submit(task(command=shell("cat $AZ_BATCH_NODE_SHARED_DIR/in"), resourceFiles=files))
    assert printed(batch) == (tmp_path / "new/in").read_text() == "x"


def test_output_patterns_match_the_nodes_files(machine, user, web):
    # For an ordinary user, this machine's folders in /tmp are read-only while a mount is there.
    temporary = user.folder(None if user.setting.root else user.home)
    for folder in temporary, user.home:
        (folder / "changed").write_text("host")
        (folder / "gone").write_text("host")
        user.own(folder)
    url, received = receiver(web)
    script = (
        f"for d in {temporary} {user.home}; do printf node > $d/changed; rm $d/gone; done;"
        f"printf big > /mnt/resource/f; ln -s /mnt/resource far; ln -s {temporary}/gone dead"
    )
    patterns = {
        "tmp": f"{temporary}/*",
        "home": f"{user.home}/[cg]*",
        "resource": "/mnt/resource/f",
        "far": "far/*",
        "up": "../../../../../../../resource/f",
        "dead": "dead",
    }
    outputs = [output(url, pattern, path=path) for path, pattern in patterns.items()]
    machine.submit(task(command=shell(script), outputFiles=outputs, **ADMIN))
    printed(machine)
    assert received == {"tmp/changed": "node", "home/changed": "node"} | dict.fromkeys(
        ["resource", "far/f", "up"], "big"
    )
    log = task_file(machine, "fileuploadout.txt")
    assert "Uploaded /mnt/batch/tasks/workitems/j/job-1/t/wd/far/f as far/f\n" in log


def test_outputs_are_found_after_admin_first_ran_beside_the_task(machine, web):
    url, received = receiver(web)
    machine.post("/pools", pool(nodes=1, taskSlotsPerNode=2))
    machine.post("/jobs", job())
    wait = "echo up; until [ -e $AZ_BATCH_NODE_SHARED_DIR/go ]; do sleep 0.01; done; printf x > f"
    machine.post("/jobs/j/tasks", task(command=shell(wait), outputFiles=[output(url, "f")]))
    stdout = "/jobs/j/tasks/t/files/stdout.txt"
    machine.server.wait_until(lambda: machine.call("GET", stdout).content == b"up\n")
    machine.post("/jobs/j/tasks", task("go", "touch /mnt/batch/tasks/shared/go", **ADMIN))
    printed(machine)
    assert received == {"f": "x"}


def test_the_file_operations_follow_links_on_the_node(machine, user):
    (user.home / "f").write_text("host")
    user.own(user.home)
    script = f"printf node > {user.home}/f; ln -s {user.home} home; ln -s /dev/zero device"
    machine.submit(task(command=shell(script), **ADMIN))
    printed(machine)
    files = "/jobs/j/tasks/t/files"

    assert task_file(machine, "wd/home/f") == "node"
    assert "wd/home" in machine.ids(f"{files}?recursive=true", "name")
    assert outcome(machine.call("GET", f"{files}/wd/device")) == "404 FileNotFound"
    refusal = machine.call("DELETE", f"{files}/wd/home/f")
    assert outcome(refusal) == "409 OperationInvalidForCurrentState"
    machine.ok("DELETE", f"{files}/wd/home?recursive=true")
    machine.post("/jobs/j/tasks", task("after", f"cat {user.home}/f"))
    assert printed(machine, "after") == "node"
    assert (user.home / "f").read_text() == "host"


@pytest.mark.parametrize("kind", ["machine", "confined", "host"])
def test_the_file_operations_serve_a_mount_but_delete_none_of_it(user, kind):
    data = user.folder()
    (data / "genome").write_text("acgt")
    batch = Batch(user.serve("--nodes", kind, config={"mounts": {"data": str(user.own(data))}}))
    batch.post("/pools", pool(nodes=1, mountConfiguration=mounting("data")))
    batch.server.wait_until(lambda: batch.state(batch.node()) == "idle")
    files = f"{batch.node()}/files"

    assert batch.ok("GET", f"{files}/fsmounts/data/genome").content == b"acgt"
    within = "$filter=startswith(name,'fsmounts/data/')"
    query = "recursive=true" if kind == "machine" else within
    assert "fsmounts/data/genome" in batch.ids(f"{files}?{query}", "name")
    for path in "fsmounts/data/genome", "fsmounts/data", "fsmounts":
        assert batch.call("DELETE", f"{files}/{path}?recursive=true").status == 409

    batch.post("/jobs", job())
    batch.post("/jobs/j/tasks", task(command=shell("ln -s $AZ_BATCH_NODE_MOUNTS_DIR/data/genome")))
    printed(batch)
    assert task_file(batch, "wd/genome") == (data / "genome").read_text() == "acgt"


def test_packages_have_azures_folders_and_stay_on_the_node(user):
    source = user.folder()
    packages = []
    for id, version in ("A1", "2"), ("a", "12"):
        (source / id).write_bytes(zipped({"text": id}))
        packages.append({"id": id, "version": version, "path": str(source / id), "default": True})
    user.own(source)
    batch = Batch(user.serve("--nodes", "machine", config={"packages": packages}))
    both = {"applicationPackageReferences": [{"applicationId": "A1"}, {"applicationId": "a"}]}
    show = (
        "for p in $AZ_BATCH_APP_PACKAGE_A1 $AZ_BATCH_APP_PACKAGE_a; do cat $p/text; echo $p; done"
    )
    batch.submit(task(command=shell(show), **both))
    folder = r"/mnt/batch/tasks/applications/a12\d{4}(-\d\d){4}\n"
    assert re.fullmatch(f"A1{folder}a{folder}", printed(batch))

    move = f"cd $AZ_BATCH_NODE_ROOT_DIR; rm -r applications; ln -s {user.home} applications"
    before = sorted(user.home.iterdir())
    batch.post("/jobs/j/tasks", task("move", shell(move), **ADMIN))
    printed(batch, "move")
    batch.post("/jobs/j/tasks", task("again", **both))
    assert failure(batch, "again")[0] == "ApplicationPackageError"
    assert sorted(user.home.iterdir()) == before
