"""Each package, installed by its usual command on a Debian that has only that language."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ecosystems.test_java import QUICK_JVM, private_repository
from packages.parts import PORTABLE, only, run_task, with_pool_and_job
from support import Server
from support.outside import run

pytestmark = pytest.mark.long

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture
def options(debian):
    """Options under which an emulator runs a task that leaves its mark."""
    debian.path("/marks").mkdir(mode=0o777)
    task = {"id": "t", "commandLine": "touch /marks/ran"}
    options = with_pool_and_job(writable=["/marks"])
    options["state"]["jobs"][0]["jobManagerTask"] = task
    yield json.dumps(options)
    assert debian.path("/marks/ran").exists()


def test_the_deb(dist, debian, tmp_path):
    debian.install(
        debian.add(
            only(dist, f"*_{debian.run('dpkg', '--print-architecture').strip()}.deb"), "/tmp"
        )
    )
    debian.path("/config.json").write_text(json.dumps(with_pool_and_job()))
    server = Server(Path("batchite"), tmp_path, ["--config=/config.json"], None, debian.command())
    try:
        assert run_task(server, "echo Hello")[1] == "Hello\n"
    finally:
        server.stop()
    assert "libbatchite.so.0" in debian.run("ldconfig", "--print-cache")


def test_the_wheel_beside_another_openssl_and_sqlite(dist, debian, options):
    debian.install("python3-venv")
    debian.run("python3", "-m", "venv", "/venv")
    for wheel in dist.glob("*.whl"):
        debian.add(wheel, "/dist")
    debian.run("/venv/bin/pip", "install", "--no-index", "--find-links", "/dist", "batchite")

    debian.run("/venv/bin/python", debian.add(PROGRAMS / "beside_others.py", "/tmp"), options)
    assert debian.run("/venv/bin/batchite", "--version") == run(dist / "batchite", "--version")


def test_the_wheel_for_other_systems_says_what_it_lacks(dist, tmp_path):
    only_wheels = ["--no-index", "--find-links", dist, "--only-binary=:all:"]
    mac = ["--platform", "macosx_14_0_arm64", "--target", tmp_path]
    run(sys.executable, "-m", "pip", "install", *only_wheels, *mac, "batchite")

    assert not list(tmp_path.rglob("*.so"))
    command = [sys.executable, "-c", "import batchite; batchite.Emulator()"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "set BATCHITE_REMOTE" in result.stderr


def test_the_npm_package(dist, debian, options):
    # Debian 12's own is too old.
    if not (PORTABLE / "node/bin/node").exists():
        pytest.skip("needs the Node.js that ./dev test-long installs")
    run(
        "cp",
        "--archive",
        "--no-target-directory",
        PORTABLE / "node",
        debian.path("/usr/local/node"),
    )
    in_project = ["env", "--chdir=/project", "PATH=/usr/local/node/bin:/usr/bin:/bin"]
    package = debian.add(only(dist, "*.tgz"), "/project")
    debian.run(*in_project, "npm", "install", "--offline", "--no-audit", "--save-dev", package)

    script = f"""require("batchite").start({options}).then(async (emulator) => {{
        await emulator.waitUntilAtRest();
        await emulator.stop();
    }})"""
    debian.run(*in_project, "node", "-e", script)
    version = debian.run(*in_project, "npx", "--offline", "batchite", "--version")
    assert version == run(dist / "batchite", "--version")


def test_the_jar(dist, debian, options, tmp_path):
    # Maven and the compiler stay outside, so that the root has no compiler.
    repository = private_repository(tmp_path / "repository")
    maven = ["mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={repository}"]
    install = "org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file"
    run(*maven, install, f"-Dfile={only(dist, '*.jar')}", cwd=tmp_path, env=QUICK_JVM)
    installed = only(repository, "batchite/batchite-junit/*/*.jar")
    gson = re.search(
        r"gson</artifactId>\s*<version>(.*)<", installed.with_suffix(".pom").read_text()
    )
    jars = [installed, repository / f"com/google/code/gson/gson/{gson[1]}/gson-{gson[1]}.jar"]
    class_path = os.pathsep.join(map(str, jars))
    run(
        "javac",
        "--release=17",
        "-cp",
        class_path,
        "-d",
        debian.path("/app"),
        PROGRAMS / "Hello.java",
    )

    debian.install("default-jre-headless")
    for jar in jars:
        debian.add(jar, "/app")
    debian.run("java", "-cp", "/app:/app/*", "Hello", options)
