"""Blob mounts, from real containers."""

import sys
from pathlib import Path

import pytest

from processes.engine import IMAGE, Engine
from storage.parts import blob_mount, blobs, printed, shell
from support import offline
from support.users import ORDINARY, ROOT_USER, User
from wire.batch import DOCKER, job, pool, task

CLOUDOPS = Path(__file__).parents[2] / "fixtures/examples/cfa-cloudops"
ELEVATIONS = ["nonadmin", "admin", "nonadmin"]


@pytest.fixture
def engine(program, request):
    with User(request.param, program) as user:
        yield Engine(user)


@pytest.mark.long
@pytest.mark.parametrize("engine", [ROOT_USER, ORDINARY], ids=str, indirect=True)
def test_each_user_in_a_container_can_change_what_another_wrote(
    engine, connection_string, container
):
    container.upload_blob("in/a", "a")
    container.upload_blob("in/old", "old")
    machine = DOCKER | {"containerConfiguration": {"type": "dockerCompatible"}}
    options = "--network none --mount type=bind,source=/mnt/batch/tasks/fsmounts/m,target=/data"
    script = "cd /data; rm -f in/old; mkdir -p out; cat $AZ_BATCH_NODE_MOUNTS_DIR/m/in/a >>out/all"
    with engine.emulator(storage=connection_string) as batch:
        batch.post("/pools", pool(nodes=1, vm=machine, mountConfiguration=[blob_mount(container)]))
        batch.post("/jobs", job())
        for number, level in enumerate(ELEVATIONS, start=1):
            members = {
                "containerSettings": {"imageName": IMAGE, "containerRunOptions": options},
                "userIdentity": {"autoUser": {"elevationLevel": level}},
            }
            batch.post("/jobs/j/tasks", task(f"t{number}", shell(script), **members))
            printed(batch, f"t{number}")
            assert blobs(container) == {"in/a": b"a", "out/all": b"a" * number}


@pytest.mark.long
@pytest.mark.parametrize("engine", [ROOT_USER], ids=str, indirect=True)
def test_the_recipe_for_cfa_cloudops(program, engine, azurite_installed):
    config, steps = CLOUDOPS / "batchite.json", CLOUDOPS / "steps.py"
    command = [program, "exec", "--config", config, "--", sys.executable, steps]

    result = engine.user.run(*offline.prefix(real_root=True), "timeout", "300", *command, IMAGE)

    assert (result.returncode, result.stdout) == (0, "1\n2\n3\n"), result.stderr
