"""A start task installs software with the real tools, and this machine stays as it was."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from nodes.account import Account, start_task
from support.outside import run

PYTHON = "/usr/bin/python3"


def build_debian_package(folder, name):
    files = {
        "DEBIAN/control": (
            f"Package: {name}\nVersion: 1\nArchitecture: all\n"
            "Maintainer: A test <test@example.invalid>\nDescription: Greets\n"
        ),
        "DEBIAN/postinst": (
            f"#!/bin/sh\nset -e\nuseradd --system {name}\n"
            f"mkdir /var/lib/{name}\nchown {name}:{name} /var/lib/{name}\n"
        ),
        f"usr/bin/{name}": "#!/bin/sh\necho from the package\n",
    }
    for path, content in files.items():
        file = folder / "package" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        file.chmod(0o755)
    run("dpkg-deb", "--root-owner-group", "--build", folder / "package", folder / "greeter.deb")
    return folder / "greeter.deb"


def build_wheel(folder, module):
    about = f"{module}-1.dist-info"
    path = folder / f"{module}-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{module}.py", "print('from the wheel')")
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")
    return path


def state_of_this_machine():
    """When each thing last changed, in the places that installers write."""
    trees = "/etc /usr/bin /usr/local/bin /var/lib/dpkg /var/lib/apt /var/cache/apt /var/log/apt"
    folders = [folder for tree in trees.split() for folder, _, _ in os.walk(tree)]
    folders += ["/var/lib", *Path("/usr/local/lib").glob("python3*/dist-packages")]
    paths = [path for folder in folders for path in Path(folder).iterdir()]
    return {path: path.lstat().st_ctime_ns for path in paths}


def test_apt_get_and_pip_install_on_three_nodes(installer, name):
    if not shutil.which("apt-get") or not shutil.which(PYTHON):
        pytest.skip(f"needs apt-get and {PYTHON}")
    if subprocess.run([PYTHON, "-c", "import pip"]).returncode != 0:
        pytest.skip("needs python3-pip")
    module = name.replace("-", "_")
    package, wheel = build_debian_package(installer.home, name), build_wheel(installer.home, module)
    before = state_of_this_machine()

    install = f"""
        set -e; cp {package} {wheel} .
        apt-get install -y ./{package.name}
        PIP_BREAK_SYSTEM_PACKAGES=1 sudo {PYTHON} -m pip install --no-index ./{wheel.name}
    """
    batch = Account(installer, nodes="machine").open(3, startTask=start_task(install))
    use = (
        f"{name}; {PYTHON} -c 'import {module}'; id -un {name}; dpkg-query -Wf '${{Status}}' {name}"
    )
    expected = ["from the package", "from the wheel", name, "install ok installed"]
    assert list(batch.await_idle(timeout=300).on_each_node(use).values()) == [expected] * 3
    assert state_of_this_machine() == before
