"""Keeps the turns during which a virtual machine had its cores to itself."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

# If the host takes 1% of the time, a 99th percentile measures the host. This allows half of that.
MOST_STOLEN = 0.005
MOST_TRIES_A_TURN = 4


def stolen_seconds() -> float:
    """How long each core has waited, on average, while the host ran something else."""
    ticks = int(Path("/proc/stat").read_text().split()[8])
    return ticks / os.sysconf("SC_CLK_TCK") / os.sysconf("SC_NPROCESSORS_ONLN")


def quiet_turns(turn: Callable[[], Result], count: int) -> list[Result]:
    """The results of the `count` turns that were disturbed least, whatever those results are."""
    taken: list[tuple[float, Result]] = []
    for _ in range(count * MOST_TRIES_A_TURN):
        began, stolen = time.perf_counter(), stolen_seconds()
        result = turn()
        taken.append(((stolen_seconds() - stolen) / (time.perf_counter() - began), result))
        taken = sorted(taken, key=lambda each: each[0])[:count]
        if len(taken) == count and taken[-1][0] <= MOST_STOLEN:
            break
    else:
        print(f"the host took up to {taken[-1][0]:.1%} of a turn's time", file=sys.stderr)
    return [result for _, result in taken]
