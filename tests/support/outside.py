"""Running other people's tools as a user would, away from the checkout."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from support.needs import need
from support.waiting import wait_until

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "build/node/node_modules"


def user_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's, without what would lead an installed package back to the checkout."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("BATCHITE_")}
    return kept | dict(extra or {})


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """The output of a command that must succeed. If it is not installed, the test is skipped."""
    if "/" not in str(command[0]):
        need(str(command[0]))
    result = subprocess.run(
        command,
        cwd=cwd,
        env=user_environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_checkout(destination: Path, folder: str = ".") -> None:
    """Copies what a clone would hold of that folder."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder]
    for name in run(*listing, cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name)


def tools_of(name: str, *packages: str) -> Path:
    """The bin folder of an environment for packages that clash with the tests' own."""
    folder = ROOT / "build/clients" / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "installed").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != " ".join(packages):
            run(sys.executable, "-m", "venv", folder)
            run(folder / "bin/python", "-m", "pip", "install", "--no-compile", *packages)
            record.truncate(0)
            record.write(" ".join(packages))
    return folder / "bin"


def descendants_of(pid: int) -> list[int]:
    children: list[int] = []
    # The process, or one of its threads, may end at any moment.
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                children += map(int, (thread / "children").read_text().split())
    return children + [further for child in children for further in descendants_of(child)]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def assert_nothing_outlives(*command: str | Path, cwd: Path) -> None:
    """Kills a host once it has printed a line, and waits for all that it started to end."""
    with subprocess.Popen(command, cwd=cwd, env=user_environment(), stdout=subprocess.PIPE) as host:
        try:
            assert host.stdout is not None and host.stdout.readline()
            started = descendants_of(host.pid)
        finally:
            host.send_signal(signal.SIGKILL)
    assert started
    wait_until(lambda: not any(map(is_running, started)))
