"""Prints the seconds that `batch_env` adds to a test, from its set-up to its teardown.

It is for an interpreter that has pytest and the batchite package, and takes the number of tests.
"""

import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path

import pytest


class Stopwatch:
    """Repeats each test, and times all that pytest and its plugins do for it."""

    def __init__(self, turns: int) -> None:
        self.turns = turns
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.parametrize("turn", range(self.turns))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, None, None]:
        began = time.perf_counter()
        yield
        self.seconds[item.originalname].append(time.perf_counter() - began)

    def median(self, test: str) -> float:
        return statistics.median(self.seconds[test])


def test_bare(turn: int) -> None:
    pass


def test_with_emulator(turn: int, batch_env: dict[str, str]) -> None:
    assert Path(os.environ["SSL_CERT_FILE"]).stat().st_size > 0


if __name__ == "__main__":
    watch = Stopwatch(int(sys.argv[1]))
    alone = ["-c", os.devnull, "--noconftest", "-p", "no:cacheprovider"]
    if failure := pytest.main([__file__, "-qq", *alone], plugins=[watch]):
        sys.exit(failure)
    print(f"\n{watch.median('test_with_emulator') - watch.median('test_bare'):.9f}")
