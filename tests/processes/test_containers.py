"""Container tasks: against a recording stand-in for the engine, and a real one if there is one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from processes.real import sh
from support.waiting import wait_until
from wire.batch import DOCKER, task

WITH_CONTAINERS = DOCKER | {"containerConfiguration": {"type": "dockerCompatible"}}


def contained(command="/bin/true", image="present", id="t", variables=None, **settings):
    return task(
        id,
        command,
        containerSettings={"imageName": image} | settings,
        environmentSettings=[{"name": n, "value": v} for n, v in (variables or {}).items()],
    )


class Engine:
    def __init__(self, folder):
        self.folder = folder

    def install(self, name):
        source = Path(__file__).with_name("engine.py").read_text()
        (self.folder / name).write_text(f"#!{sys.executable} -IS\n{source}")
        (self.folder / name).chmod(0o755)

    def calls(self):
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines()))

    def creation(self):
        """The arguments of `create`, and the variables in its file."""
        [call] = [call for call in self.calls() if call["arguments"][0] == "create"]
        return call["arguments"], dict(
            line.split("=", 1) for line in call["variables"].splitlines()
        )

    def containers(self):
        return list(self.folder.glob("batchite-*"))


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """The only program on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    engine = Engine(tmp_path)
    engine.install("docker")
    return engine


@pytest.fixture
def run(start):
    def run(*tasks, **options):
        batch = start(**options)
        batch.run(*tasks, vm=WITH_CONTAINERS)
        return batch

    return run


def after(flag, arguments):
    return [arguments[index + 1] for index, word in enumerate(arguments) if word == flag]


def test_the_exact_calls(engine, run, monkeypatch):
    monkeypatch.setenv("DOCKER_CONTEXT", "mine")
    variables = {"SECRET": "a b", "LINES": "1\n2", "DOCKER_CONTEXT": "theirs"}
    options = "--rm -v $AZ_BATCH_NODE_SHARED_DIR:/data --label 'a b'"
    body = contained(
        sh("echo out; exit 3"), "ubuntu:22.04", variables=variables, containerRunOptions=options
    )
    batch = run(body)
    info = batch.finished()
    assert info["exitCode"] == 3
    assert info["containerInfo"] == {"containerId": "c0ffee", "state": "exited"}
    assert batch.text("/jobs/j/tasks/t/files/stdout.txt") == "out\n"
    assert batch.text("/jobs/j/tasks/t/files/stderr.txt") == ""

    arguments, inside = engine.creation()
    [name] = after("--name", arguments)
    root = inside["AZ_BATCH_NODE_ROOT_DIR"]
    trust = [inside["BATCHITE_CA_FILE"], inside["SSL_CERT_FILE"]]
    trust.append(inside["JAVA_TOOL_OPTIONS"].rpartition("=")[2])
    volumes = sorted([f"{root}:{root}", *(f"{file}:{file}:ro" for file in trust)])
    assert [call["arguments"] for call in engine.calls()] == [
        ["ps", "--quiet", "--filter", f"name={name}"],
        ["image", "inspect", "ubuntu:22.04"],
        ["pull", "--quiet", "ubuntu:22.04"],
        [
            "create", "--user", f"{os.geteuid()}:{os.getegid()}", "--network", "host",
            *(word for volume in volumes for word in ("--volume", volume)),
            "--workdir", f"{root}/workitems/j/job-1/t/wd",
            "--env-file", "/dev/stdin", "--env", "LINES=1\n2",
            "--rm", "-v", f"{root}/shared:/data", "--label", "a b",
            "--name", name, "ubuntu:22.04", "/bin/sh", "-c", "echo out; exit 3",
        ],
        ["start", "--attach", name],
        ["rm", "--force", "--volumes", name],
    ]  # fmt: skip
    assert (inside["SECRET"], inside["AZ_BATCH_TASK_ID"]) == ("a b", "t")
    assert "PATH" not in inside
    assert {call["environment"]["DOCKER_CONTEXT"] for call in engine.calls()} == {"mine"}


def test_a_folder_that_the_engine_would_misread_is_named(engine, run, tmp_path):
    failure = run(contained("true"), data=str(tmp_path / "a:b")).finished()["failureInfo"]
    assert f"cannot mount {tmp_path}/a:b/nodes/" in failure["details"][-1]["value"]


def test_bind_mounts_narrow_folders_and_variables(engine, run):
    mounts = [
        {"source": "Shared", "isReadOnly": True},
        {"source": "Applications"},
        {"source": "JobPrep"},
    ]
    body = contained(
        "",
        containerHostBatchBindMounts=mounts,
        workingDirectory="containerImageDefault",
        containerRunOptions="--network=none",
    )
    run(body).output()
    arguments, inside = engine.creation()
    shared = inside["AZ_BATCH_NODE_SHARED_DIR"]
    root = shared.removesuffix("/shared")
    assert [volume for volume in after("--volume", arguments) if root in volume] == [
        f"{root}/applications:{root}/applications",
        f"{shared}:{shared}:ro",
    ]
    assert [name for name, value in inside.items() if root in value] == ["AZ_BATCH_NODE_SHARED_DIR"]
    assert not {"--workdir", "--network"} & set(arguments)
    assert arguments[-1] == "present"
    assert "pull" not in [call["arguments"][0] for call in engine.calls()]


def test_podman_is_used_when_there_is_no_docker(engine, run):
    (engine.folder / "docker").rename(engine.folder / "podman")
    run(contained()).output()
    assert after("--userns", engine.creation()[0]) == (["keep-id"] if os.geteuid() else [])
    assert engine.calls()[-1]["arguments"][:-1] == ["rm", "--force", "--volumes", "--time", "0"]


def test_container_image_invalid(engine, run):
    """One of the behaviours that users reported: a bad image is found only on the node."""
    failure = run(contained(image="no-such-image")).finished()["failureInfo"]
    assert failure["code"] == "ContainerInvalidImage"
    assert failure["message"] == "One or more container images specified are invalid"
    assert "pull access denied" in failure["details"][0]["value"]


def test_bad_settings_fail_the_task_and_say_why(engine, run):
    cases = [
        ({"image": "--privileged"}, "ContainerInvalidImage", "not the name of an image"),
        ({"containerRunOptions": "--bogus"}, "ContainerInvalidSettings", "unknown flag: --bogus"),
        ({"containerRunOptions": "-e 'a"}, "ContainerInvalidSettings", "never closed"),
        ({"containerHostBatchBindMounts": []}, "ContainerInvalidSettings", "containerImageDefault"),
    ]
    batch = run(*(contained(id=str(n), **case[0]) for n, case in enumerate(cases)))
    for n, (_, code, cause) in enumerate(cases):
        assert batch.failure(str(n))[0] == code
        assert cause in batch.failure(str(n))[1]


@pytest.mark.parametrize("cause", ["docker or podman is not installed", "Cannot connect"])
def test_without_an_engine_the_task_says_why(engine, run, cause):
    (engine.folder / "down").touch()
    if "installed" in cause:
        (engine.folder / "docker").unlink()
    code, reason = run(contained()).failure()
    assert code == "ContainerInvalidSettings"
    assert cause in reason
    assert "containers to host" in reason


def test_an_option_runs_the_command_on_the_host(engine, run):
    assert run(contained("/bin/echo here"), containers="host").output() == "here\n"
    assert not (engine.folder / "calls.jsonl").exists()


def test_an_option_names_the_engine(engine, run):
    (engine.folder / "docker").rename(engine.folder / "other")
    run(contained(), containerEngine="other").output()
    assert engine.creation()


def end(batch, how):
    if how == "terminate":
        batch.post("/jobs/j/tasks/t/terminate")
    elif how == "stop":
        batch.server.process.terminate()
    else:
        batch.server.process.kill()


@pytest.mark.parametrize("how", ["terminate", "stop", "kill -9"])
def test_the_container_is_removed(engine, run, how):
    batch = run(contained(sh("echo up; /bin/sleep 600")))
    batch.printed(1)
    assert engine.containers()
    end(batch, how)
    wait_until(lambda: not engine.containers())


@pytest.fixture
def real_engine():
    """An engine, and an image with /bin/sh that it already has."""
    image = os.environ.get("BATCHITE_TEST_IMAGE")
    if not image:
        pytest.skip("needs a container engine, and BATCHITE_TEST_IMAGE naming an image it has")
    for name in filter(shutil.which, ["docker", "podman"]):
        if subprocess.run([name, "image", "inspect", image], capture_output=True).returncode == 0:
            return name, image
    pytest.skip(f"no container engine answers that has {image}")


@pytest.mark.parametrize("how", ["terminate", "kill -9"])
def test_with_a_real_engine(real_engine, run, how, tmp_path):
    name, image = real_engine
    label = f"batchite-test={tmp_path}"
    script = "echo $AZ_BATCH_TASK_ID >id; cat $AZ_BATCH_TASK_WORKING_DIR/id; exit 3"
    batch = run(
        contained(sh(script), image, "first"),
        contained(sh("echo up; sleep 600"), image, containerRunOptions=f"--label {label}"),
        containerEngine=name,
    )
    assert batch.finished("first")["exitCode"] == 3
    assert batch.text("/jobs/j/tasks/first/files/stdout.txt") == "first\n"
    assert batch.text("/jobs/j/tasks/first/files/wd/id") == "first\n"

    listing = [name, "ps", "--all", "--quiet", "--filter", f"label={label}"]
    batch.printed(1)
    assert subprocess.check_output(listing)
    end(batch, how)
    wait_until(lambda: not subprocess.check_output(listing))
