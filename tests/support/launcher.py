"""Runs a command as another user, or on what seems a stricter system. See `support.users`.

The first argument is a `Plan` in JSON, and the rest are the command. Whatever it mounts is in a
namespace of its own, which goes with the command.
"""

import ctypes
import errno
import json
import os
import signal
import stat
import struct
import sys
from pathlib import Path
from typing import TypedDict


class Plan(TypedDict):
    user: int | None
    """The id to change to, which takes root, as do the next three."""
    reachable: list[str]
    """Folders for that user to reach, whatever the modes of those above them."""
    replaced: dict[str, str]
    """System files, each with the file to show in its place."""
    fuse: str | None
    """An empty folder in which to make that user's /dev/fuse."""
    namespaces: bool
    landlock: bool


_LIBC = ctypes.CDLL(None, use_errno=True)
_CLONE_NEWNS, _ANY_NAMESPACE = 0x20000, 0x7E020000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_CLONE3, _LANDLOCK_CREATE_RULESET = 435, 444
_CLONE_AND_UNSHARE = {"x86_64": (56, 272), "aarch64": (220, 97)}


def _check(result: int, subject: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), subject)


def _mount(source: str, target: str | Path, flags: int = 0, options: bytes = b"") -> None:
    names = os.fsencode(source), os.fsencode(target), b"tmpfs"
    _check(_LIBC.mount(*names, ctypes.c_ulong(flags), options), str(target))


def _make_reachable(folders: list[str]) -> None:
    """Covers each closed folder on the way with an open one, which holds only these."""
    opened = {Path(folder): os.open(folder, os.O_PATH) for folder in sorted(folders)}
    for folder, descriptor in opened.items():
        for parent in reversed(folder.parents):
            if parent.exists() and not parent.stat().st_mode & stat.S_IXOTH:
                _mount("tmpfs", parent, options=b"mode=755")
        if not folder.exists():
            folder.mkdir(parents=True)
            _mount(f"/proc/self/fd/{descriptor}", folder, _MS_BIND | _MS_REC)


def _become(user: int, plan: Plan) -> None:
    _check(_LIBC.unshare(_CLONE_NEWNS), "unshare")
    _mount("none", "/", _MS_REC | _MS_PRIVATE)
    os.umask(0o022)
    for target, source in plan["replaced"].items():
        _mount(source, target, _MS_BIND)
    if folder := plan["fuse"]:
        _mount("tmpfs", folder)
        os.mknod(f"{folder}/fuse", stat.S_IFCHR | 0o600, Path("/dev/fuse").stat().st_rdev)
        os.chown(f"{folder}/fuse", user, user)
        _mount(f"{folder}/fuse", "/dev/fuse", _MS_BIND)
        # An ordinary user can have no overlay on a folder with a mount below it.
        _check(_LIBC.umount(os.fsencode(folder)), folder)
    _make_reachable(plan["reachable"])
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _forbid(plan: Plan) -> None:
    """Answers as Docker's seccomp profile does."""
    load, if_equal, if_any_of, answer = 0x20, 0x15, 0x45, 0x06
    number, first_argument = 0, 16
    allow, fail_with = 0x7FFF0000, 0x50000
    missing = [] if plan["landlock"] else [_LANDLOCK_CREATE_RULESET]
    missing += [] if plan["namespaces"] else [_CLONE3]
    steps = [(load, 0, 0, number)]
    for call in missing:
        steps += [(if_equal, 0, 1, call), (answer, 0, 0, fail_with | errno.ENOSYS)]
    if not plan["namespaces"]:
        clone, unshare = _CLONE_AND_UNSHARE[os.uname().machine]
        steps += [(if_equal, 1, 0, clone), (if_equal, 0, 3, unshare), (load, 0, 0, first_argument)]
        steps += [(if_any_of, 0, 1, _ANY_NAMESPACE), (answer, 0, 0, fail_with | errno.EPERM)]
    steps += [(answer, 0, 0, allow)]

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_no_new_privileges, set_seccomp, by_filter = 38, 22, 2
    _check(_LIBC.prctl(set_no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))), "prctl")
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _check(_LIBC.prctl(set_seccomp, ctypes.c_ulong(by_filter), program), "seccomp")


def _launch(plan: Plan, command: list[str]) -> None:
    if plan["user"] is not None:
        _become(plan["user"], plan)
    if not (plan["namespaces"] and plan["landlock"]):
        _forbid(plan)
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    _launch(json.loads(sys.argv[1]), sys.argv[2:])
