"""What can be checked of docker/ without an engine."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

from support import wait_until
from support.debian_root import DebianRoot, stages_of
from support.outside import NODE_MODULES, ROOT, copy_checkout, descendants_of, run

BUILD_STAGE, LAST_STAGE = stages_of(ROOT / "docker/Dockerfile")
SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
KEY = {"BATCHITE_KEY": "b25seS1mb3ItdGhpcy10ZXN0"}
ACCOUNT = (
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/batchite"
    "/providers/Microsoft.Batch/batchAccounts/batchite"
)


@pytest.mark.parametrize("host", ["localhost:32768", "batchite:10100", "batchite"])
def test_urls_follow_a_mapped_port_or_a_service_name(serve, host):
    server = serve("--allow-host", "batchite", "--tasks", "simulated")
    image = {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
    machine = {"imageReference": image, "nodeAgentSKUId": "batch.node.ubuntu 24.04"}
    pool = {"id": "p", "vmSize": "Standard_D2s_v3", "targetDedicatedNodes": 2}
    calls = [
        ("POST", "/pools", pool | {"virtualMachineConfiguration": machine}),
        ("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}}),
        ("POST", "/jobs/j/addtaskcollection", {"value": [{"id": "t", "commandLine": "true"}]}),
        ("GET", "/pools/p/nodes?maxresults=1"),
        ("GET", "/jobs/j/tasks/t"),
        ("GET", "/jobs/j/tasks/t/files"),
        ("HEAD", "/jobs/j/tasks/t/files/stdout.txt"),
        ("GET", "/adfs/.well-known/openid-configuration"),
    ]
    for call in calls:
        answer = server.call(*call, headers={"Host": host})

        assert answer.status < 300, answer.content
        shown = unquote(str(answer.headers)) + answer.content.decode()
        assert set(re.findall(r"https?://([^/\"\s]+)", shown)) == {host}, shown

    identity = {"X-IDENTITY-HEADER": server.env["IDENTITY_HEADER"]}
    token = server.send("GET", "/msi/token?resource=https://management.azure.com/", None, identity)
    headers = {"Host": host, "Authorization": f"Bearer {token.json['access_token']}"}
    account = server.send("GET", f"{ACCOUNT}?api-version=2024-07-01", None, headers)
    assert account.json["properties"]["accountEndpoint"] == host


def test_the_build_stage_installs_what_the_build_needs():
    listing = 'source scripts/install.sh; echo "${build_packages[@]}"'
    needed = run("bash", "-c", listing, cwd=ROOT).split()
    installed = BUILD_STAGE[0][1].split()

    # Boost's packages are named differently from one release to the next.
    assert [it for it in needed if it not in installed and "boost" not in it] == ["catch2"]


@pytest.fixture(scope="module")
def clean_debian(tmp_path_factory):
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs debootstrap, and root")
    root = DebianRoot(tmp_path_factory.mktemp("debian") / "root")
    root.bootstrap()
    yield root.folder
    shutil.rmtree(root.folder)


@pytest.fixture
def root(clean_debian, tmp_path):
    run("cp", "--archive", clean_debian, tmp_path / "root")
    yield DebianRoot(tmp_path / "root")
    shutil.rmtree(tmp_path / "root")


@pytest.mark.long
def test_the_build_stage_configures(root):
    *steps, (_, compile_step) = BUILD_STAGE
    for keyword, rest in steps:
        if keyword == "COPY":
            context = root.path(root.workdir)
            copy_checkout(context)
            for pattern in (ROOT / "docker/Dockerfile.dockerignore").read_text().split():
                for ignored in context.glob(pattern):
                    shutil.rmtree(ignored)
        else:
            root.apply(keyword, rest)

    target = re.search(r"--target (\S+)", compile_step)[1]
    plan = run(*root.command("ninja", "-C", "build", "-t", "commands", target))
    assert "-o bin/batchite " in plan.splitlines()[-1]


@contextmanager
def container(root):
    """Starts the image as Compose would, and gives the words that join its network."""
    words = [*(f"{name}={value}" for name, value in KEY.items()), *root.entrypoint]
    command = root.command(*words, *SERVICES["batchite"]["command"])
    own_network = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    with subprocess.Popen([*own_network, *command], stdout=subprocess.PIPE) as outer:
        try:
            assert outer.stdout.readline(), "it did not start"
            network = ["nsenter", "--net", f"--target={outer.pid}"]
            run(*network, *root.command(*root.health_check))
            yield network
            os.kill(descendants_of(outer.pid)[0], signal.SIGTERM)
            assert outer.wait(60) == 0
        finally:
            outer.kill()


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


@pytest.mark.long
def test_the_last_stage_serves(root, program, tmp_path):
    for keyword, rest in LAST_STAGE:
        if keyword == "COPY":
            shutil.copy(program, root.path(rest.split()[-1]))
        else:
            root.apply(keyword, rest)
    client = [sys.executable, Path(__file__).with_name("programs") / "beside_compose.py"]
    settings = KEY | {"PYTHONPATH": str(ROOT / "tests")}
    alone = ["unshare", "--net", *root.command(*root.health_check)]
    assert subprocess.run(alone).returncode != 0

    with container(root) as network, azurite(network, tmp_path):
        assert run(*network, *client, "submit", env=settings) == "10100\nfrom a blob\n"
        authority = 'eval "$(batchite env)"; cat "$BATCHITE_CA_FILE"'
        assert "BEGIN CERTIFICATE" in run(*root.command("sh", "-c", authority))

    with container(root) as network:
        assert run(*network, *client, env=settings) == "10100\nfrom a blob\n"
