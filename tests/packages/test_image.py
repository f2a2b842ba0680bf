"""The image, built and run by podman on a Debian made here, since no registry is reached."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from processes.engine import Engine
from support import wait_until
from support.debian_root import minimal_debian
from support.outside import NODE_MODULES, ROOT, run
from support.users import ROOT_USER

pytestmark = pytest.mark.long

SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
KEY = "b25seS1mb3ItdGhpcy10ZXN0"


@pytest.fixture
def engine(dist, user_in):
    """One that has the image `batchite`."""
    base = minimal_debian()
    engine = Engine(user_in(ROOT_USER))
    engine.podman("import", base, "localhost/debian")
    # Only Docker's format has health checks.
    flags = ["--format=docker", "--network=host", "--pull=never", "--from=localhost/debian"]
    engine.podman("build", *flags, "--file", ROOT / "docker/Dockerfile", "--tag=batchite", dist)
    return engine


def state_of(engine, name):
    return json.loads(engine.podman("inspect", name))[0]["State"]


def is_healthy(engine, name):
    return engine.user.run("podman", "healthcheck", "run", name).returncode == 0


@contextmanager
def container(engine):
    """Runs the image as Compose would, and gives the words that join its network."""
    service = SERVICES["batchite"]
    settings = ["--network=none", f"--env=BATCHITE_KEY={KEY}", f"--volume={service['volumes'][0]}"]
    name = engine.podman("run", "--detach", *settings, "batchite", *service["command"]).strip()
    wait_until(lambda: is_healthy(engine, name), timeout=120)
    yield name, ["nsenter", "--net", f"--target={state_of(engine, name)['Pid']}"]
    engine.podman("stop", "--time=60", name)
    assert state_of(engine, name)["ExitCode"] == 0
    engine.podman("rm", name)


@contextmanager
def azurite(network, folder):
    name, *flags = SERVICES["azurite"]["command"]
    flags = [flag.replace("=/data", f"={folder}") for flag in flags]
    command = [*network, NODE_MODULES / ".bin" / name, *flags]
    log = folder / "azurite.txt"
    with log.open("w") as output, subprocess.Popen(command, stdout=output) as service:
        try:
            wait_until(lambda: "successfully listens" in log.read_text(), timeout=120)
            yield
        finally:
            service.kill()


def test_it_runs_a_task_and_keeps_it_in_its_volume(engine, tmp_path):
    client = [sys.executable, Path(__file__).with_name("programs") / "beside_compose.py"]
    settings = {"BATCHITE_KEY": KEY, "PYTHONPATH": str(ROOT / "tests")}

    with container(engine) as (name, network), azurite(network, tmp_path):
        assert run(*network, *client, "submit", env=settings) == "10100\nfrom a blob\n"
        assert "outside this container" in engine.podman("logs", name)
        authority = 'eval "$(batchite env)"; cat "$BATCHITE_CA_FILE"'
        assert "BEGIN CERTIFICATE" in engine.podman("exec", name, "sh", "-c", authority)

    with container(engine) as (_, network):
        assert run(*network, *client, env=settings) == "10100\nfrom a blob\n"

    idle = ["--detach", "--network=none", "--stop-signal=KILL", "--entrypoint=sleep"]
    assert not is_healthy(engine, engine.podman("run", *idle, "batchite", "600").strip())
