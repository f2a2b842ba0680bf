"""The people who run batchite, and the systems that they run it on. This machine is not changed.

with User(ORDINARY, program) as user:
    server = user.serve("--data", str(user.folder() / "data"))
    doctor = user.run(program, "doctor")
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from support import launcher
from support.outside import ROOT
from support.server import Server

# No account of this machine's is likely to have these.
_ORDINARY_ID = 54321
_SUBORDINATE_IDS = "1000000:65536"


@dataclass(frozen=True)
class Setting:
    name: str
    root: bool = False
    fuse: bool = False
    """An ordinary user has fuse-overlayfs, and may open /dev/fuse."""
    namespaces: bool = True
    landlock: bool = True

    def __str__(self) -> str:
        return self.name


ROOT_USER = Setting("root", root=True)
ORDINARY = Setting("ordinary", fuse=True)
WITHOUT_FUSE = Setting("without-fuse")
WITHOUT_NAMESPACES = Setting("without-namespaces", namespaces=False)
ROOT_WITHOUT_NAMESPACES = Setting("root-without-namespaces", root=True, namespaces=False)
WITHOUT_PROTECTION = Setting("without-protection", namespaces=False, landlock=False)


@cache
def _succeeds(*command: str) -> bool:
    found = shutil.which(command[0]) is not None
    return found and subprocess.run(command, capture_output=True).returncode == 0


def _allows_namespaces() -> bool:
    return _succeeds("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "true")


def _allows_landlock() -> bool:
    ask_version = "import ctypes; exit(ctypes.CDLL(None).syscall(444, None, 0, 1) < 0)"
    return _succeeds(sys.executable, "-c", ask_version)


def skip_unless_allowed(kind: str) -> None:
    """Skips the test if whoever runs it cannot have that kind of node."""
    if kind == "machine" and not _allows_namespaces():
        pytest.skip("needs user namespaces")
    if kind == "confined" and not _allows_landlock():
        pytest.skip("needs Landlock")


def _lack(setting: Setting) -> str | None:
    """What this machine would need for that setting."""
    as_root = os.geteuid() == 0
    has_fuse_program = shutil.which("fuse-overlayfs") is not None
    if setting.root and not as_root:
        return "root"
    if as_root and not setting.root and not _succeeds("unshare", "--mount", "true"):
        return "a mount namespace, to act as an ordinary user"
    if setting.namespaces and not _allows_namespaces():
        return "user namespaces"
    if setting.landlock and not _allows_landlock():
        return "Landlock"
    if setting.fuse and not (has_fuse_program and os.access("/dev/fuse", os.R_OK | os.W_OK)):
        return "fuse-overlayfs and /dev/fuse"
    if setting == WITHOUT_FUSE and has_fuse_program and not as_root:
        return "root, to hide fuse-overlayfs"
    return None


class User(ExitStack):
    """Someone in that setting, whose servers and folders last until the `with` ends.

    Skips the test if the setting cannot be had. The user can reach the program, the checkout, this
    Python, `home` and each `folder()`, at the paths that the test sees, but not `tmp_path`.
    """

    def __init__(self, setting: Setting, program: Path) -> None:
        if lack := _lack(setting):
            pytest.skip(f"needs {lack}")
        super().__init__()
        self.setting = setting
        self.program = program
        self._is_made_up = os.geteuid() == 0 and not setting.root
        self.id = _ORDINARY_ID if self._is_made_up else os.geteuid()
        self.home = self.folder(Path.home())
        self.env = {"HOME": str(self.home), "XDG_RUNTIME_DIR": str(self.folder())}
        self._plan = launcher.Plan(
            user=None,
            reachable=[],
            replaced={},
            fuse=None,
            namespaces=setting.namespaces,
            landlock=setting.landlock,
        )
        if self._is_made_up:
            self._make_up_account()

    def folder(self, parent: Path | None = None) -> Path:
        """A new folder of the user's, by default in the temporary one."""
        made = tempfile.TemporaryDirectory(prefix="batchite-test-", dir=parent)
        return self.own(Path(self.enter_context(made)))

    def own(self, path: Path) -> Path:
        """Gives the user what the test has made there."""
        for each in [path, *path.rglob("*")] if self._is_made_up else []:
            os.lchown(each, self.id, self.id)
        return path

    def command(self, *words: str | Path) -> list[str]:
        """The command line that runs these as the user, in the same process."""
        start = [sys.executable, "-I", "-S", launcher.__file__, json.dumps(self._plan)]
        variables = [f"{name}={value}" for name, value in self.env.items()]
        return [*start, "env", f"--chdir={self.home}", *variables, *map(str, words)]

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*words), stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def serve(self, *flags: str, config: Mapping[str, Any] | None = None) -> Server:
        server = Server(self.program, self.folder(), flags, config, self.command())
        self.callback(server.stop)
        return server

    def _make_up_account(self) -> None:
        self.env |= {"USER": "tester", "LOGNAME": "tester"}
        files = self.folder()
        for name, line in {
            "passwd": f"tester:x:{self.id}:{self.id}::{self.home}:/bin/sh",
            "group": f"tester:x:{self.id}:",
            "subuid": f"tester:{_SUBORDINATE_IDS}",
            "subgid": f"tester:{_SUBORDINATE_IDS}",
        }.items():
            if (real := Path("/etc", name)).exists():
                (files / name).write_text(f"{real.read_text()}{line}\n")
                self._plan["replaced"][str(real)] = str(files / name)
        if self.setting.fuse:
            self._plan["fuse"] = str(self.folder())
        elif fuse_program := shutil.which("fuse-overlayfs"):
            # What cannot be run is passed over in a search of the PATH.
            (files / "nothing").touch()
            self._plan["replaced"][fuse_program] = str(files / "nothing")
        reachable = [self.program.parent, ROOT, Path(sys.prefix), Path(sys.base_prefix), self.home]
        self._plan["reachable"] = [str(folder.resolve()) for folder in reachable]
        self._plan["user"] = self.id
