"""`./dev bench`: measures rows beside their baselines, and prints them as a Markdown table."""

import argparse
import platform
import sys
import tempfile
import time
from pathlib import Path

from bench.figures import table
from bench.rig import ROOT, Rig
from bench.rows import ROWS


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default all")
    for flag, usual, meaning in (
        ("--program", "build/dist/batchite", "the one to measure"),
        ("--python", "build/bench-venv/bin/python", "one that has pytest and the batchite package"),
        (
            "--programs",
            f"build/package/{platform.machine()}/bin",
            "the folder of the bench_ programs",
        ),
    ):
        help_text = f"{meaning}; default {usual}"
        parser.add_argument(flag, type=Path, default=ROOT / usual, metavar="PATH", help=help_text)
    parser.add_argument("--rounds", type=int, help="runs of each side; default 3 or 5")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the work, for a trial")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")

    figures = []
    with tempfile.TemporaryDirectory(prefix="batchite-bench-") as folder:
        # Not resolved, since a virtual environment's Python is a link to the system's.
        paths = (arguments.program, arguments.python, arguments.programs, Path(folder))
        program, python, programs, scratch = (path.absolute() for path in paths)
        rig = Rig(program, python, programs, scratch, arguments.scale, arguments.rounds)
        for name in arguments.rows or ROWS:
            start = time.perf_counter()
            figures += ROWS[name](rig)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(table(figures))
    return 0 if all(figure.reaches(figure.must) for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
