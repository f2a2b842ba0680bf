"""Checks that includes point one way, and that folders stay small."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

PRODUCT = ("base", "scheduler", "api", "hpc", "emulator")
MOST_UNITS_IN_A_CIRCLE = 6
MOST_FILES_IN_A_FOLDER = 30

Graph = dict[str, set[str]]


def unit_of(path: Path) -> str:
    """A `.cpp` and its `.hpp` are one unit."""
    return path.with_suffix("").as_posix()


def part_of(unit: str) -> str:
    """The top-level folder, or one of `emulator/`'s."""
    return "/".join(unit.split("/")[: 2 if unit.startswith("emulator/") else 1])


def includes_between_units(files: list[Path]) -> Graph:
    graph: Graph = defaultdict(set)
    for file in files:
        names = re.findall(r'^\s*#\s*include\s*"(.+)"', file.read_text(), re.MULTILINE)
        graph[unit_of(file)].update(unit_of(Path(name)) for name in names)
    return graph


def reachable_from(start: str, graph: Graph) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        fresh = graph.get(waiting.pop(), set()) - found
        found |= fresh
        waiting.extend(fresh)
    return found


def circles_in(graph: Graph) -> list[tuple[str, ...]]:
    """Each largest set whose members all reach each other."""
    reach = {name: reachable_from(name, graph) for name in graph}
    sets = {
        tuple(sorted(other for other in reach[name] if name in reach.get(other, ())))
        for name in graph
    }
    return sorted(circle for circle in sets if len(circle) > 1)


def problems_in(files: list[Path]) -> Iterator[str]:
    units = includes_between_units(files)
    for circle in circles_in(units):
        if len(circle) > MOST_UNITS_IN_A_CIRCLE:
            yield f"More than {MOST_UNITS_IN_A_CIRCLE} units include each other: {' '.join(circle)}"

    parts: Graph = defaultdict(set)
    for unit, included in units.items():
        parts[part_of(unit)].update(map(part_of, included))
    for circle in circles_in(parts):
        yield f"These folders include each other: {' '.join(circle)}"

    for folder, count in sorted(Counter(file.parent for file in files).items()):
        if count > MOST_FILES_IN_A_FOLDER:
            yield f"{folder}/ has {count} source files; split it at {MOST_FILES_IN_A_FOLDER}"


def main() -> int:
    files = [file for top in PRODUCT for file in Path(top).rglob("*.[ch]pp")]
    problems = list(problems_in(files))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
