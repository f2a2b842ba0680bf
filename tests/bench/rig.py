"""What the rows share: programs, sizes, and the taking of turns."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from bench.quiet import quiet_turns
from support import Server

ROOT = Path(__file__).resolve().parents[2]

Readings = tuple[float, ...]


def combined(runs: Iterable[Readings], by: Callable[[Readings], float] = median) -> Readings:
    """One figure for each reading, from all the runs."""
    return tuple(map(by, zip(*runs, strict=True)))


@dataclass(frozen=True)
class Rig:
    program: Path
    python: Path
    programs: Path
    folder: Path
    scale: float
    rounds: int | None

    def sized(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @contextmanager
    def emulator(self, **options: Any) -> Iterator[Server]:
        """`batchite serve`, by default with no line logged for each request, like its baselines."""
        config = {"logLevel": "warning"} | options
        server = Server(self.program, self.new_folder(), config=config)
        try:
            yield server
        finally:
            server.stop()

    def run_program(self, name: str, pattern: str, *arguments: str) -> Readings:
        """Runs `name`.cpp, and gives the numbers that `pattern` finds in what it prints."""
        output = subprocess.check_output([self.programs / f"bench_{name}", *arguments], text=True)
        found = re.search(pattern, output)
        if not found:
            raise RuntimeError(f"bench_{name} printed no figure: {output}")
        return tuple(map(float, found.groups()))

    def in_turns(self, *sides: Callable[[], Readings], rounds: int = 5) -> list[Readings]:
        """Runs the sides in turn, and gives the median of each reading of each."""
        runs = quiet_turns(lambda: [side() for side in sides], self.rounds or rounds)
        return [combined(side) for side in zip(*runs, strict=True)]
