"""The tutorial, run from its page in one shell, with the output that the page shows."""

import re
import shlex
import shutil
import sysconfig

import pytest

from support import offline
from support.outside import run
from support.pages import DOCS

pytestmark = pytest.mark.unsanitized

MARK = "=== the next command ==="


def steps_of(page):
    """Each command, and the output that is shown for it. None stands for any."""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.M | re.S):
        if language == "python":
            file = block.partition("\n")[0].removeprefix("# ")
            yield f"printf %s {shlex.quote(block)} > {file}", ""
        elif language == "console":
            yield from re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M)
        else:
            yield from ((command, None) for command in block.splitlines())


def pattern_of(shown):
    """Dots stand for what the page leaves out, and pytest's seconds vary."""
    pattern = re.escape(shown).replace(re.escape("..."), ".*")
    return re.compile(re.sub(r"in\\ [\d\\.]+s", r"in .*s", pattern), re.S)


def test_the_tutorial(wheel, tmp_path):
    checkout = tmp_path / "checkout"
    (checkout / "build/dist").mkdir(parents=True)
    shutil.copy(wheel, checkout / "build/dist")
    steps = list(steps_of((DOCS / "tutorial.md").read_text()))
    # The mark must leave a command's exit code for the next to read.
    script = f"exec 2>&1\nmark() {{ echo '{MARK}'; return $1; }}\n"
    script += "".join(f"{command}\nmark $?\n" for command, _ in steps)
    # So pip finds pytest and the SDK installed, and needs no network.
    env = {"PYTHONPATH": sysconfig.get_path("purelib"), "PIP_NO_INDEX": "1"}

    printed = run(*offline.prefix(), "bash", "-c", script, cwd=checkout, env=env)

    for (command, shown), output in zip(steps, printed.split(f"{MARK}\n")[:-1], strict=True):
        if shown is None:
            assert "error" not in output.lower(), command
        else:
            assert pattern_of(shown).fullmatch(output), f"{command}\n{output}"
