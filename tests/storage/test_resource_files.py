"""Fetching a command's inputs."""

import shlex
import subprocess
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from storage.parts import IDENTITY, WORKER, failure, fetch, printed, shell, signed, task_file
from storage.web import Web, hang, redirect
from support import Server
from wire.batch import WINDOWS, Batch, job, outcome, pairs, pool, task

LIST_FILES = shell("find . -type f | LC_ALL=C sort")


def listing(names, marker=""):
    entries = "".join(f"<Blob>{name}<Properties/></Blob>" for name in names)
    page = f"<Blobs>{entries}</Blobs><NextMarker>{marker}</NextMarker>"
    return f"\ufeff<EnumerationResults>{page}</EnumerationResults>".encode()


def test_files_have_their_paths_and_modes(batch, web):
    web.add("/caf%C3%A9%20menu", b"soup\n")
    files = [
        {"httpUrl": web.add("/run", b"#!/bin/sh\necho ran\n"), "filePath": "bin/run"},
        {"httpUrl": f"{web.url}/café menu", "filePath": "a b/menu", "fileMode": "0440"},
        {"httpUrl": web.add("/moved", redirect(web.add("/empty", b""))), "filePath": "./empty"},
    ]
    script = "bin/run; cat 'a b/menu' empty; stat -c %a bin/run 'a b/menu'"
    batch.submit(task(command=shell(script), resourceFiles=files))
    assert printed(batch) == "ran\nsoup\n770\n440\n"


def test_a_windows_pool_takes_backslashes(batch, web):
    batch.submit(task(command="cat a/b", **fetch(web.add("/f", b"x"), "a\\b")), vm=WINDOWS)
    assert printed(batch) == "x"


def test_every_kind_of_task_has_them(batch, web):
    def special(name):
        script = 'cat in >> "$AZ_BATCH_NODE_SHARED_DIR/log"'
        return task(None, shell(script), **fetch(web.add(f"/{name}", f"{name} ".encode())))

    batch.post("/pools", pool(nodes=1, startTask=special("start") | {"waitForSuccess": True}))
    body = job(
        jobPreparationTask=special("preparation"),
        jobManagerTask=special("manager") | {"id": "m"},
        jobReleaseTask=special("release"),
    )
    batch.post("/jobs", body)
    batch.server.wait_until(lambda: batch.state("/jobs/j") == "completed")
    log = batch.ok("GET", f"{batch.node()}/files/shared/log").content
    assert log == b"start preparation manager release "


def test_containers_keep_whole_names(linked, container):
    for name in ["in/a.txt", "in/deep/b & ü+%.txt", "input", "other"]:
        container.upload_blob(name, name)
    files = [
        {"storageContainerUrl": signed(container, "rl"), "blobPrefix": "in/", "filePath": "sas"},
        {"autoStorageContainerName": container.container_name, "blobPrefix": "inp"},
        {"storageContainerUrl": container.url, "blobPrefix": "o", "filePath": "id/"} | IDENTITY,
        {"autoStorageContainerName": container.container_name, "blobPrefix": "nothing"},
    ]
    linked.submit(task(command=LIST_FILES, resourceFiles=files), identity=WORKER)
    assert printed(linked).splitlines() == [
        "./id/other",
        "./input",
        "./sas/in/a.txt",
        "./sas/in/deep/b & ü+%.txt",
    ]
    assert task_file(linked, "wd/sas/in/a.txt") == "in/a.txt"


def test_storage_refuses_as_on_azure(linked, container):
    container.upload_blob("a", "a")
    expired = signed(container, blob="a", lifetime=timedelta(hours=-1))
    cases = [
        ("BlobNotFound", {"httpUrl": signed(container, blob="b"), "filePath": "f"}),
        ("BlobAccessDenied", {"httpUrl": expired, "filePath": "f"}),
        ("BlobAccessDenied", {"httpUrl": f"{container.url}/a", "filePath": "f"}),
        ("BlobAccessDenied", {"storageContainerUrl": signed(container, "l")}),
        ("ResourceContainerAccessDenied", {"storageContainerUrl": signed(container, "r")}),
        ("ResourceContainerNotFound", {"autoStorageContainerName": "absent"}),
    ]
    linked.submit(*(task(f"t{n}", resourceFiles=[file]) for n, (_, file) in enumerate(cases)))
    assert [failure(linked, f"t{n}")[0] for n in range(len(cases))] == [code for code, _ in cases]
    assert "sig=" not in str(failure(linked, "t5")) + linked.log()
    [why] = linked.server.control("GET", "/_batchite/why?job=j&task=t2").json["value"]
    assert "; FilePath /" in why["cause"]


def test_listings_are_paged(batch, web):
    pages = {
        "": listing(["<Name>a&amp;b</Name>", "<Name>empty/</Name>"], "next&amp;1"),
        "next&1": listing([], "last"),
        "last": listing(
            [
                "<Name>d</Name><Properties><ResourceType>directory</ResourceType></Properties>",
                '<Name Encoded="true">d%2Fe</Name>',
            ]
        ),
    }

    def page(handler):
        handler.answer(200, pages[parse_qs(urlsplit(handler.path).query).get("marker", [""])[0]])

    web.routes |= {"/c/a%26b": b"1", "/c/d/e": b"2"}
    files = [{"storageContainerUrl": web.add("/c", page)}]
    batch.submit(task(command=shell("find . | LC_ALL=C sort | xargs"), resourceFiles=files))
    assert printed(batch) == ". ./a&b ./d ./d/e ./empty\n"


def test_resource_file_denied(batch, web):
    """The surprise of that name: the details echo the URL, SAS and all."""
    url = web.add("/c/in.txt", 403) + "?sig=x"
    batch.submit(task(**fetch(url, "in.txt")), task("where", "pwd"))
    result = batch.finished()
    assert result["failureInfo"]["code"] == "BlobAccessDenied"
    assert result["failureInfo"]["category"] == "UserError"
    assert (
        result["failureInfo"]["message"]
        == "Access for one of the specified Azure Blob(s) is denied"
    )
    path = printed(batch, "where").replace("/where/wd\n", "/t/wd/in.txt")
    assert pairs(result["failureInfo"]["details"]) == {"BlobSource": url, "FilePath": path}
    assert "exitCode" not in result


def test_a_failure_is_a_preprocessing_error_and_is_not_retried(batch, web):
    conditions = {
        "preProcessingError": {"dependencyAction": "satisfy"},
        "default": {"dependencyAction": "block"},
    }
    first = task(
        exitConditions=conditions, constraints={"maxTaskRetryCount": 3}, **fetch(f"{web.url}/no")
    )
    batch.submit(first, task("next", dependsOn={"taskIds": ["t"]}), usesTaskDependencies=True)
    assert batch.finished("next")["result"] == "success"
    assert (failure(batch)[0], batch.finished()["retryCount"]) == ("BlobNotFound", 0)
    assert len(web.requests) == 1


def test_each_attempt_fetches_afresh(batch, web):
    retried = {"constraints": {"maxTaskRetryCount": 1}}
    script = shell("cat in; echo spoilt > in; exit 1")
    batch.submit(task(command=script, **retried, **fetch(web.add("/f", b"fresh"))))
    assert batch.finished()["retryCount"] == 1
    assert task_file(batch, "stdout.txt") == "fresh"


def test_a_start_task_that_lacks_its_file_fails_the_node(batch, web):
    start = task(None, waitForSuccess=True, **fetch(f"{web.url}/no"))
    batch.post("/pools", pool(nodes=1, startTask=start))
    batch.server.wait_until(lambda: batch.state(batch.node()) == "starttaskfailed")
    assert batch.get(batch.node())["startTaskInfo"]["failureInfo"]["code"] == "BlobNotFound"


def test_a_passing_fault_is_overcome(batch, web):
    def flaky(handler):
        if len(web.requests) == 1:
            handler.answer(503, b"busy")
        elif len(web.requests) == 2:
            handler.answer(200, b"a long part", **{"Content-Length": 99})
            handler.close_connection = True
        else:
            handler.answer(200, b"whole")

    batch.submit(task(command="cat in", **fetch(web.add("/f", flaky))))
    assert printed(batch) == "whole"


def test_a_part_is_removed_though_later_tries_get_nothing(batch, web):
    def failing(handler):
        if len(web.requests) == 1:
            handler.answer(200, b"a part", **{"Content-Length": 99})
            handler.close_connection = True
        else:
            handler.answer(503)

    batch.submit(task(**fetch(web.add("/f", failing))))
    assert failure(batch)[0] == "BlobDownloadMiscError"
    assert batch.call("GET", "/jobs/j/tasks/t/files/wd/in").status == 404


def test_bad_sources_fail_only_their_task(batch, web, dead_url, tmp_path):
    (tmp_path / "local").write_text("local")
    local = (tmp_path / "local").as_uri()
    web.routes |= {"/clash/a": b"", "/clash/a/b": b""}

    def container(path, body):
        return {"resourceFiles": [{"storageContainerUrl": web.add(path, body)}]}

    def circle(handler):
        handler.answer(200, listing([], "b" if handler.path.endswith("marker=a") else "a"))

    misc = "BlobDownloadMiscError"
    cases = [
        (misc, "Only HTTP and HTTPS", fetch(local)),
        (misc, "Only HTTP and HTTPS", fetch(web.add("/away", redirect(local)))),
        (misc, "Only HTTP and HTTPS", fetch("no url")),
        (misc, "redirects", fetch(web.add("/loop", redirect("/loop")))),
        (misc, "connect", fetch(dead_url)),
        (misc, "500", fetch(web.add("/broken", 500))),
        (misc, "not a list", container("/page", b"<html>Sign in</html>")),
        (misc, "same page", container("/stuck", listing([], "again"))),
        (misc, "same page", container("/circle", circle)),
        ("ResourceFileCreateFailed", "leave", container("/up", listing(["<Name>../x</Name>"]))),
        (
            "ResourceDirectoryCreateFailed",
            "through a file",
            container("/clash", listing(["<Name>a</Name>", "<Name>a/b</Name>"])),
        ),
        (
            "ResourceContainerNotFound",
            "--azurite",
            {"resourceFiles": [{"autoStorageContainerName": "c"}]},
        ),
    ]
    batch.submit(*(task(f"t{n}", **case[2]) for n, case in enumerate(cases)), task(), nodes=4)
    for n, (code, cause, _) in enumerate(cases):
        found, details = failure(batch, f"t{n}")
        assert (found, cause in details["Message"]) == (code, True), details
    assert batch.finished()["result"] == "success"


@pytest.mark.parametrize("path", ["../x", "a/../../x", "..\\x", "/a/../x"])
def test_a_path_out_of_the_folder_is_refused(batch, web, path):
    batch.submit()
    response = batch.attempt("POST", "/jobs/j/tasks", task(**fetch(web.url, path)))
    assert outcome(response) == "400 InvalidPropertyValue"


def test_a_silent_server_is_tried_thrice_in_each_of_the_tasks_attempts(serve, web):
    batch = Batch(serve("--transfer-timeout", "PT0.1S"))
    batch.submit(task(**fetch(web.add("/slow", hang))), constraints={"maxTaskRetryCount": 1})
    info = batch.finished()
    found = info["failureInfo"]["code"], info["failureInfo"]["category"], info["retryCount"]
    assert found == ("ResourceDownloadTimedOut", "ServerError", 1)
    batch.server.wait_until(lambda: len(web.requests) == 6)


def test_a_slow_server_stalls_nothing_else(batch, web):
    """More tasks wait for it than it has threads."""
    batch.submit(nodes=71)
    slow = [task(f"slow{n}", **fetch(web.add("/slow", hang))) for n in range(70)]
    batch.post("/jobs/j/addtaskcollection", {"value": slow})
    assert all(web.waiting.acquire(timeout=30) for _ in range(64))

    with Web() as other:
        batch.post("/jobs/j/tasks", task(command="cat in", **fetch(other.add("/f", b"quick"))))
        assert printed(batch) == "quick"
        other.shutdown()
    assert batch.state("/jobs/j/tasks/slow69") == "running"
    assert task_file(batch, "stdout.txt", "slow69") == ""
    assert batch.server.stop() == 0


@pytest.mark.parametrize("end", ["terminate", "limit"])
def test_a_task_is_ended_in_mid_download(batch, web, end):
    limit = {"maxWallClockTime": "PT1H"}
    batch.submit(task(command="echo ran", constraints=limit, **fetch(web.add("/slow", hang))))
    assert web.waiting.acquire(timeout=30)
    assert batch.state("/jobs/j/tasks/t") == "running"

    batch.post("/jobs/j/tasks/t/terminate") if end == "terminate" else batch.advance("PT1H")

    assert failure(batch)[0] == "TaskEnded"
    assert "exitCode" not in batch.finished()
    assert web.hung_up.acquire(timeout=30)
    assert task_file(batch, "stdout.txt") == ""


def test_a_task_killed_after_its_download_has_an_exit_code(batch, web):
    batch.submit(task(command=shell("cat in; sleep 600"), **fetch(web.add("/f", b"x"))))
    batch.server.wait_until(lambda: task_file(batch, "stdout.txt"))
    batch.post("/jobs/j/tasks/t/terminate")
    assert batch.finished()["exitCode"] == -9


def test_a_simulated_task_fetches_nothing(serve, web):
    batch = Batch(serve(config={"rules": [{"duration": "PT0S"}]}))
    batch.submit(task(**fetch(f"{web.url}/no")))
    assert (batch.finished()["result"], web.requests) == ("success", [])


def test_a_full_disk_fails_only_its_task(program, tmp_path, web, request):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=4m tmpfs {shlex.quote(str(disk))}"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    inner = f'{mount} && TMPDIR={shlex.quote(str(disk))} exec {shlex.quote(str(program))} "$@"'
    wrapper = tmp_path / "on-small-disk"
    wrapper.write_text(f'#!/bin/sh\nexec unshare -rm sh -c {shlex.quote(inner)} sh "$@"\n')
    wrapper.chmod(0o755)
    batch = Batch(Server(wrapper, tmp_path))
    request.addfinalizer(batch.server.stop)

    batch.submit(task(**fetch(web.add("/big", bytes(5 << 20)))))
    info = batch.finished()["failureInfo"]
    assert (info["code"], info["category"]) == ("DiskFull", "ServerError")
    batch.post("/jobs/j/tasks", task("next", "cat in", **fetch(web.add("/small", b"fits"))))
    assert printed(batch, "next") == "fits"
