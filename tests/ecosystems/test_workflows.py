"""Workflow engines, by the manual's recipes, in real containers with only loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ecosystems.images import import_image
from processes.engine import Engine
from storage.parts import AZURITE_FOLDER
from support import offline
from support.outside import run, tools_of
from support.pages import code_in
from support.users import ROOT_USER

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLES = Path(__file__).parents[2] / "fixtures/examples"


@pytest.fixture
def engine(user_in):
    if not offline.prefix(real_root=True):
        pytest.skip("needs root, for podman in a network namespace")
    return Engine(user_in(ROOT_USER))


def follow(engine, heading, tools):
    """Runs the section's shell recipe in the user's home, and returns what it prints."""
    user = engine.user
    node = Path(shutil.which("node")).parent
    folders = [tools, user.program.parent, AZURITE_FOLDER, node, "/usr/sbin", "/usr/bin", "/bin"]
    user.env["PATH"] = os.pathsep.join(map(str, folders))
    command = user.command("sh", "-ec", code_in("testing/clients.md", heading, "sh"))
    result = subprocess.run(
        [*offline.prefix(real_root=True), *command], capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.long
def test_snakemake(engine):
    snakemake, storage = "snakemake==9.27.0", "snakemake-storage-plugin-azure==0.4.4"
    tools = tools_of(
        "snakemake", snakemake, "snakemake-executor-plugin-azure-batch==0.3.0", storage
    )
    import_image(engine, "localhost/snakemake", tools_of("snakemake-image", snakemake))
    home = engine.user.home
    run(tools / "pip", "download", "--dest", home / "wheels", storage)
    run("sh", "-ec", code_in("batch/routes.md", "Python packages, offline", "sh"), cwd=home)
    shutil.copytree(EXAMPLES / "snakemake", home / "snakemake")

    assert follow(engine, "Snakemake", tools).endswith("ANT\nBEE\nCAT\n")


@pytest.mark.long
def test_covalent(engine):
    tools = tools_of("covalent", "covalent-azurebatch-plugin==0.17.0", "covalent==0.240.0")
    # These follow the Dockerfile that comes with the plugin.
    packages = ["azure-identity==1.11.0", "azure-storage-blob==12.14.1", "cloudpickle==3.1.1"]
    script = next(tools.parent.glob("lib/*/site-packages/covalent_azurebatch_plugin/**/exec.py"))
    import_image(
        engine,
        "localhost/covalent",
        tools_of("covalent-image", *packages),
        {"covalent/exec.py": script},
        ['ENTRYPOINT ["python"]', 'CMD ["/covalent/exec.py"]'],
    )
    shutil.copytree(EXAMPLES / "covalent", engine.user.home / "covalent")

    assert follow(engine, "Covalent", tools).endswith("5\n")


@pytest.mark.long
def test_what_nextflow_sends(engine):
    # azcopy is in no registry that the tests reach. This one uploads a file, as the task asks.
    (engine.user.home / "azcopy").write_text(
        '#!/bin/sh\nexec curl -fsS -H \'x-ms-blob-type: BlockBlob\' -T "$2" "$3"\n'
    )
    import_image(engine, "localhost/process", programs=["curl"])
    (engine.user.home / "nextflow").write_text(
        f"#!/bin/sh\nexec {sys.executable} {PROGRAMS}/nextflow_requests.py localhost/process\n"
    )
    (engine.user.home / "nextflow").chmod(0o755)

    assert follow(engine, "Nextflow", engine.user.home) == "0\nHello\n"
