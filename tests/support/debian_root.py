"""Carries out a Dockerfile's steps in a folder, for machines that have no engine."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from support.outside import run

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def stages_of(dockerfile: Path) -> list[list[tuple[str, str]]]:
    """Each stage's instructions after its FROM, as their keyword and the rest."""
    text = re.sub(r"^#.*\n", "", dockerfile.read_text(), flags=re.MULTILINE).replace("\\\n", "")
    stages = re.split(r"^FROM .*\n", text, flags=re.MULTILINE)[1:]
    return [re.findall(r"^(\w+) (.*)$", stage, re.MULTILINE) for stage in stages]


@dataclass
class DebianRoot:
    folder: Path
    user: str = "0:0"
    workdir: str = "/"
    env: list[str] = field(default_factory=list)
    entrypoint: list[str] = field(default_factory=list)
    health_check: list[str] = field(default_factory=list)

    def bootstrap(self) -> None:
        debootstrap = ["debootstrap", "--variant=minbase", "bookworm"]
        run("unshare", "--mount", *debootstrap, self.folder)
        shutil.copy("/etc/hosts", self.folder / "etc/hosts")

    def apply(self, keyword: str, rest: str) -> None:
        """Any instruction but COPY, whose source only the caller knows."""
        match keyword:
            case "RUN":
                run(*self.command("sh", "-c", rest))
            case "WORKDIR":
                self.workdir = rest
                self.path(rest).mkdir(parents=True, exist_ok=True)
            case "USER":
                self.user = rest
            case "ENV":
                self.env.append(rest)
            case "ENTRYPOINT":
                self.entrypoint = json.loads(rest)
            case "HEALTHCHECK":
                self.health_check = json.loads(rest.partition(" CMD ")[2])
            case _:
                assert keyword == "EXPOSE", f"{keyword} is not carried out"

    def path(self, inside: str) -> Path:
        return self.folder / inside.lstrip("/")

    def command(self, *words: str) -> list[str]:
        """Runs them in the root as process 1, which ends with the command that this returns."""
        uid, gid = self.user.split(":")
        isolated = ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={self.folder}"]
        settings = [f"--wd={self.workdir}", f"--setgid={gid}", f"--setuid={uid}"]
        # A change of user clears the signal that --kill-child relies on.
        bound = ["setpriv", "--pdeathsig=KILL"]
        return [*isolated, *settings, *bound, "env", "-i", f"PATH={_PATH}", *self.env, *words]
