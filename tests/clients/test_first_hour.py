"""The examples in fixtures/examples/first-hour, run with the real SDKs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import offline
from support.needs import need

EXAMPLE = Path(__file__).parents[2] / "fixtures/examples/first-hour"
# The blocking client validates its arguments by reflection, UUIDs included.
OPEN_JAVA_UTIL = "--add-opens=java.base/java.util=ALL-UNNAMED"


@pytest.fixture(scope="module")
def class_path():
    need("java", "mvn")
    target = EXAMPLE / "java/target"
    # Maven keeps the jars of earlier versions, which would share the class path with today's.
    shutil.rmtree(target / "dependency", ignore_errors=True)
    subprocess.run(["mvn", "--batch-mode", "--quiet", "compile"], cwd=EXAMPLE / "java", check=True)
    return os.pathsep.join([str(target / "classes"), str(target / "dependency/*")])


def run_example(program, *command, shim):
    options = ["--cmd-shim"] if shim else []
    # timeout(1) sends SIGTERM, which reaches the example too; Python's SIGKILL would orphan it.
    result = subprocess.run(
        [*offline.prefix(), "timeout", "180", program, "exec", *options, "--", *command],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith("All steps passed.\n")
    assert ("exit code: 3" if shim else "failure: CommandProgramNotFound") in result.stdout


@pytest.mark.parametrize(
    ("main_class", "sign_in", "shim"),
    [
        ("FirstHour", "default", False),
        ("FirstHour", "managedIdentity", True),
        ("FirstHour", "key", False),
        ("FirstHourAsync", "clientSecret", False),
    ],
)
def test_java(program, class_path, main_class, sign_in, shim):
    java = ["java", OPEN_JAVA_UTIL, f"-DsignIn={sign_in}", "-cp", class_path]
    run_example(program, *java, f"example.{main_class}", shim=shim)


@pytest.mark.parametrize("shim", [False, True])
def test_python(program, shim):
    run_example(program, sys.executable, EXAMPLE / "python/first_hour.py", shim=shim)
