"""A minimal Debian in a folder: another machine, with no compiler and none of our libraries."""

import fcntl
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.needs import need, need_root
from support.outside import ROOT, run

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Unlike chroot, pivot_root lets the programs inside make namespaces of their own.
_ENTER = """
    mount --bind "$0" "$0" && cd "$0" && mount --rbind /dev dev && mount -t proc proc proc &&
    pivot_root . . && umount -l . && cd / && exec "$@"
"""


def minimal_debian() -> Path:
    """A tar file of Debian 12, which is made once and kept."""
    need_root()
    need("debootstrap")
    archive = ROOT / "build/portable/debian-12.tar"
    archive.parent.mkdir(exist_ok=True)
    with archive.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not archive.exists():
            with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
                root = Path(folder, "root")
                run("unshare", "--mount", "debootstrap", "--variant=minbase", "bookworm", root)
                leave_out = ["--exclude=*.deb", "--exclude=./dev/*"]
                run("tar", "--create", "--file", f"{folder}/tar", *leave_out, "-C", root, ".")
                Path(folder, "tar").rename(archive)
    return archive


@dataclass
class Root:
    """A folder that commands see as the whole system."""

    folder: Path

    def path(self, inside: str) -> Path:
        return self.folder / inside.lstrip("/")

    def add(self, source: Path, inside: str) -> str:
        """Copies a file in, and returns its path there."""
        self.path(inside).mkdir(parents=True, exist_ok=True)
        shutil.copy(source, self.path(inside))
        return f"{inside}/{source.name}"

    def command(self, *words: str) -> list[str]:
        """The command line that runs these there, in the same process."""
        enter = ["unshare", "--mount", "sh", "-c", _ENTER, str(self.folder)]
        return ["env", "-i", f"PATH={_PATH}", "HOME=/root", *enter, *words]

    def run(self, *words: str) -> str:
        return run(*self.command(*words))

    def install(self, *packages: str) -> None:
        self.run("apt-get", "update")
        self.run("apt-get", "install", "--yes", "--no-install-recommends", *packages)
