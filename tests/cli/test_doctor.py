"""`batchite doctor`, on each kind of system."""

import re
import shutil

import pytest

from support import users


def examine(user, program, **engines):
    """Its findings by subject. The only engines are scripts, which exit with the given codes."""
    tools = user.folder()
    for name in ["timeout", "fuse-overlayfs"] if user.setting.fuse else ["timeout"]:
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    for name, code in engines.items():
        (tools / name).write_text(f"#!/bin/sh\nexit {code}\n")
        (tools / name).chmod(0o755)
    result = user.run(f"PATH={tools}", program, "doctor")
    assert result.stderr == ""
    return result.returncode, dict(re.findall(r"^(\w+) +(.*(?:\n .*)*)", result.stdout, re.M))


@pytest.mark.parametrize(
    ("setting", "code", "nodes", "system"),
    [
        (users.ROOT_USER, 0, "machine: .*", "changeable: .*"),
        (users.ORDINARY, 0, "machine: .*", "changeable: .*"),
        (users.WITHOUT_FUSE, 0, "machine: .*", "read-only: .*apt install fuse-overlayfs`."),
        (users.WITHOUT_NAMESPACES, 0, "confined: .*Operation not permitted. .+", "read-only: .*"),
        (users.WITHOUT_PROTECTION, 1, "none: .*--nodes host.*Landlock.*", ""),
    ],
    ids=["root", "ordinary", "without-fuse", "without-namespaces", "without-protection"],
)
def test_it_says_what_holds(user_in, program, setting, code, nodes, system):
    exit_code, findings = examine(user_in(setting), program)
    assert exit_code == code
    assert re.fullmatch(nodes, findings["Nodes"], re.S)
    assert re.fullmatch(system, findings.get("System", ""), re.S)


@pytest.mark.parametrize(
    ("engines", "finding"),
    [
        ({}, "none: .*apt install podman.*"),
        ({"docker": 0, "podman": 0}, "docker: .*"),
        ({"docker": 1, "podman": 0}, "podman: .*"),
        ({"docker": 1}, "none: .*`docker ps`.*"),
    ],
)
def test_it_names_the_engine_that_answers(user_in, program, engines, finding):
    exit_code, findings = examine(user_in(users.WITHOUT_NAMESPACES), program, **engines)
    assert exit_code == 0
    assert re.fullmatch(finding, findings["Containers"], re.S)
