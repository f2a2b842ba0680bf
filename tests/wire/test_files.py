"""The files of tasks and nodes, on disk for real tasks and in memory for simulated ones."""

from pathlib import Path
from urllib.parse import unquote

import pytest

from support.users import skip_unless_allowed
from wire.batch import LINUX, WINDOWS, Batch, outcome, task

FILES = "/jobs/j/tasks/t/files"
WRITE = "sh -c 'printf 0123456789; mkdir d; printf x > \"d/a b+é%.json\"; : > empty'"
ODD_NAME = "wd/d/a b+é%.json"


@pytest.fixture(params=["real", "simulated"])
def run(request, start):
    """`run()` gives an account in which task `t` has left its files."""
    files = {ODD_NAME.removeprefix("wd/"): "x", "empty": ""}

    def run(vm=LINUX):
        if request.param == "real":
            batch = request.getfixturevalue("real")
        else:
            batch = start(rules=[{"stdout": "0123456789", "files": files, "duration": "PT0S"}])
        batch.submit(task(command=WRITE), vm=vm)
        assert batch.finished()["result"] == "success"
        return batch

    return run


def names(batch, path):
    return sorted(batch.ids(path, "name"))


def test_listing(run):
    batch = run()
    top = ["certs", "stderr.txt", "stdout.txt", "wd"]
    for query, expected in {
        "": top,
        "?recursive=True&maxresults=2": [*top, "wd/d", ODD_NAME, "wd/empty"],
        "?$filter=startswith(name,'std')": top[1:3],
        "?$filter=startswith(name,'wd/')": ["wd/d", "wd/empty"],
        "?$filter=startswith(name,'wd\\d/')&recursive=true": [ODD_NAME],
        "?$filter=startswith(name,'absent/')": [],
    }.items():
        assert names(batch, FILES + query) == expected, query
    roots = ["applications", "fsmounts", "shared", "startup", "volatile", "workitems"]
    assert names(batch, f"{batch.node()}/files") == roots

    for path in FILES, f"{batch.node()}/files":
        for item in batch.items(f"{path}?recursive=true"):
            head = batch.ok("HEAD", item["url"]).headers
            assert head["ocp-batch-file-isdirectory"] == str(item["isDirectory"])
            assert unquote(head["ocp-batch-file-url"]) == item["url"]
            assert ("properties" in item) != item["isDirectory"]
            if properties := item.get("properties"):
                size = str(len(batch.ok("GET", item["url"]).content))
                assert properties["contentLength"] == head["Content-Length"] == size
                assert properties["contentType"] == head["Content-Type"]
                assert properties["fileMode"] == head["ocp-batch-file-mode"]
                assert ("creationTime" in properties, head["ocp-creation-time"]) == (False, None)


def test_reading(run):
    batch = run()
    root = batch.get("/jobs/j/tasks/t")["nodeInfo"]["taskRootDirectoryUrl"]
    for path in f"{root}/stdout.txt", f"{batch.node()}/files/workitems%2Fj%5Cjob-1/t/stdout.txt":
        assert batch.ok("GET", path).content == b"0123456789"
    modified = batch.ok("HEAD", f"{FILES}/stdout.txt").headers["Last-Modified"]
    for header, value, expected in [
        ("ocp-range", "bytes=2-4", b"234"),
        ("ocp-range", "bytes=9-9", b"9"),
        ("ocp-range", "bytes=7-", b"789"),
        ("ocp-range", "bytes=7-18446744073709551615", b"789"),
        ("ocp-range", "bytes=10-11", "416 InvalidRange"),
        ("ocp-range", "bytes=18446744073709551615-", "416 InvalidRange"),
        *[("ocp-range", bad, "400 InvalidHeaderValue") for bad in ("bytes=4-2", "bytes=-2", "2-4")],
        ("If-Modified-Since", modified, "304"),
        ("If-Unmodified-Since", "Sat, 01 Jan 2000 00:00:00 GMT", "412 ConditionNotMet"),
        ("If-Match", "0x1", b"0123456789"),
    ]:
        response = batch.call("GET", f"{FILES}/stdout.txt", headers={header: value})
        assert (response.content if response.status == 200 else outcome(response)) == expected, (
            value
        )
    for path in "absent", "stdout.txt/x", "x" * 5000:
        assert outcome(batch.call("GET", f"{FILES}/{path}")) == "404 FileNotFound"
        assert outcome(batch.call("HEAD", f"{FILES}/{path}")) == "404"


def test_deleting(run):
    batch = run()
    for path, expected in [
        ("stdout.txt", "ok"),
        ("stdout.txt", "404 FileNotFound"),
        ("certs", "ok"),
        ("wd", "409 OperationInvalidForCurrentState"),
        (".?recursive=true", "404 FileNotFound"),
        ("wd?recursive=true", "ok"),
    ]:
        assert outcome(batch.call("DELETE", f"{FILES}/{path}")) == expected, path
    assert names(batch, f"{FILES}?recursive=true") == ["stderr.txt"]
    batch.ok("DELETE", "/jobs/j/tasks/t")
    assert outcome(batch.call("HEAD", f"{batch.node()}/files/workitems/j/job-1/t")) == "404"


def test_windows_spells_files_its_own_way(run):
    batch = run(WINDOWS)
    node = batch.get("/jobs/j/tasks/t")["nodeInfo"]
    assert node["taskRootDirectory"] == "workitems\\j\\job-1\\t"
    [item] = batch.items(f"{FILES}?recursive=true&$filter=startswith(name,'wd\\e')")
    assert item["name"] == "wd\\empty"
    assert item["properties"].keys() == {
        "creationTime",
        "lastModified",
        "contentLength",
        "contentType",
    }
    head = batch.ok("HEAD", f"{FILES}/{item['name']}").headers
    assert (bool(head["ocp-creation-time"]), head["ocp-batch-file-mode"]) == (True, None)


def test_files_go_with_their_retention_time_or_their_node(batch):
    batch.submit(task(constraints={"retentionTime": "PT1H"}), task("u"))
    batch.advance("PT1H1S")
    assert outcome(batch.call("GET", FILES)) == "409 TaskFilesCleanedup"
    batch.ok("GET", "/jobs/j/tasks/u/files/stdout.txt")
    batch.post("/pools/p/resize", {"targetDedicatedNodes": 0})
    assert outcome(batch.call("GET", "/jobs/j/tasks/u/files")) == "409 TaskFilesUnavailable"


def test_output_can_be_read_while_the_task_runs(real):
    real.submit(task(command="sh -c 'echo early; exec sleep 600'"))
    real.server.wait_until(lambda: real.call("GET", f"{FILES}/stdout.txt").content == b"early\n")
    assert real.state("/jobs/j/tasks/t") == "running"


@pytest.mark.unsanitized
def test_a_large_file_is_not_held_whole(real):
    size = 128 * 2**20
    real.submit(task(command=f"truncate -s {size} big"))
    real.finished()
    assert len(real.ok("GET", f"{FILES}/wd/big").content) == size
    status = Path(f"/proc/{real.server.process.pid}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) * 1024 < size / 2


# On a machine, a link leads to the node's own view of the file.
@pytest.mark.parametrize("kind", ["confined", "host"])
def test_nothing_outside_the_node_is_reached(serve, kind, tmp_path):
    skip_unless_allowed(kind)
    real = Batch(serve("--nodes", kind))
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    links = f"ln -s {outside} file; ln -s {tmp_path} folder; ln -s loop loop; mkfifo pipe"
    real.submit(task(command=f"sh -c '{links}'"))
    assert real.finished()["result"] == "success"

    climbs = ["../", "..%2F", "%2e%2e/", "..%5C", "%252e%252e%252f", "%c0%ae%c0%ae/", "..%00/"]
    paths = [f"{climb * 30}{str(outside)[1:]}" for climb in climbs]
    paths += [str(outside), str(outside).replace("/", "%2F"), "wd/folder/outside.txt"]
    for root in FILES, f"{real.node()}/files", f"{real.node()}/files/workitems/j/job-1/t":
        for path in [*paths, "wd/file", "wd/loop", "wd/pipe"]:
            assert b"private" not in real.call("GET", f"{root}/{path}").content, path
        for path in paths:
            for method in "GET", "HEAD", "DELETE":
                assert real.call(method, f"{root}/{path}").status in (403, 404), (method, path)
    for prefix in "", "wd/folder/", "../" * 30 + str(tmp_path)[1:] + "/", f"{tmp_path}/":
        listed = real.call("GET", f"{FILES}?recursive=true&$filter=startswith(name,'{prefix}')")
        assert b"outside.txt" not in listed.content
    real.ok("DELETE", f"{FILES}/wd?recursive=true")
    assert outside.read_text() == "private"
