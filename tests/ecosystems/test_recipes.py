"""The recipes of docs/testing/clients.md, and more of each SDK, run with the real clients."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support import offline
from support.needs import need
from support.outside import NODE_MODULES, run, tools_of
from support.pages import code_in

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLES = Path(__file__).parents[2] / "fixtures/examples"


@pytest.fixture
def run_client(program, tmp_path):
    def run_script(script, *command):
        (tmp_path / command[-1]).write_text(script)
        return run(*offline.prefix(), program, "exec", "--", *command, cwd=tmp_path)

    return run_script


def test_python_15(run_client):
    recipe = code_in("testing/clients.md", "Python 15 and 16", "python")

    assert run_client(recipe, sys.executable, "recipe.py") == "Hello\n"


@pytest.mark.long
def test_python_16(run_client):
    python = tools_of("python16", "azure-batch==16.0.0") / "python"
    recipe = code_in("testing/clients.md", "Python 15 and 16", "python")

    assert run_client(recipe, python, "recipe.py") == "Hello\n"


def test_python_14(run_client):
    python = tools_of("python14", "azure-batch==14.2.0") / "python"
    recipe = code_in("testing/clients.md", "Python 14", "python")
    tour = (PROGRAMS / "python14_tour.py").read_text()
    script = f"{recipe}\n{tour}\ntour(batch)"

    assert run_client(script, python, "recipe.py") == "Hello\nThe tour passed.\n"


def test_node(run_client, tmp_path):
    need("node")
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    recipe = code_in("testing/clients.md", "Node", "js")
    script = f"{recipe}\n{(PROGRAMS / 'node_tour.mjs').read_text()}\nawait tour(batch);"

    assert run_client(script, "node", "recipe.mjs") == "Hello\nThe tour passed.\n"


@pytest.mark.long
def test_airflow(run_client, tmp_path, monkeypatch):
    packages = ["apache-airflow==3.3.2", "apache-airflow-providers-microsoft-azure==15.2.1"]
    tools = tools_of("airflow", *packages, "azure-batch==16.0.0")
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    # By default Airflow asks a name server what this machine is called.
    monkeypatch.setenv("AIRFLOW__CORE__HOSTNAME_CALLABLE", "socket.gethostname")
    shutil.copytree(EXAMPLES / "airflow/dags", tmp_path / "dags")
    script = (
        code_in("testing/clients.md", "Airflow", "sh") + f"python '{PROGRAMS}/read_greeting.py'"
    )

    assert run_client(script, "bash", "-e", "recipe.sh").endswith("\nThe task said: Hello\n")
